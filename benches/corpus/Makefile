# Makes the real-program corpus for one target: each C library as one module of LLVM IR, and an object for its driver.
#
#     make [TRIPLE=riscv64-linux-gnu] [PROGRAMS="zlib lua"] [O2] [raw] [c++] [rust] [loops]
#
# `O2` is what `clang -O2` leaves, and `raw` has met no combiner yet. Cargo fetches the libraries' sources.
# `c++`, `rust` and `loops` are the whole programs in this folder, with no driver. They take CXXFLAGS, RUSTFLAGS and CFLAGS.

TRIPLE ?= $(shell uname -m)-linux-gnu
PROGRAMS ?= bzip2 lua lz4 sqlite zlib
LLVM_SUFFIX ?= -22
BUILD := ../../target/corpus
OUT := $(BUILD)/$(TRIPLE)

bzip2.root := bzip2-sys/bzip2-1.0.8
bzip2.sources := blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c
bzip2.flags := -DBZ_NO_STDIO
lua.root := lua-src/lua-5.4.9
lua.sources := *.c
# Lua would seed its hashes and its sort by the clock, and execute another number of instructions each time.
lua.flags := -DLUA_USE_POSIX '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0'
lz4.root := lz4-sys/liblz4/lib
lz4.sources := lz4.c lz4hc.c
sqlite.root := libsqlite3-sys/sqlite3
sqlite.sources := sqlite3.c
sqlite.flags := -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION
zlib.root := libz-sys/src/zlib
zlib.sources := adler32.c compress.c crc32.c deflate.c inf*.c trees.c uncompr.c zutil.c

# The baseline instruction sets, so that no compiler gets extra instructions.
riscv64-linux-gnu.flags := -march=rv64gc
aarch64-linux-gnu.flags := -march=armv8-a

ROOT = $(BUILD)/crates/$($*.root)
CLANG = clang$(LLVM_SUFFIX) --target=$(TRIPLE) $($(TRIPLE).flags) -O2 -w -c -I$(ROOT) $($*.flags)
FETCHED := $(BUILD)/crates/fetched

# Compiles a library with these extra flags, links it, and runs these passes.
define module
	@echo "making $(@D:$(BUILD)/%=%)/$(@F)"
	@rm -rf $@.parts && mkdir -p $@.parts
	@for source in $(sort $(wildcard $(addprefix $(ROOT)/,$($*.sources)))); do \
		$(CLANG) -emit-llvm $(1) $$source -o $@.parts/$${source##*/}.bc || exit; \
	done
	@llvm-link$(LLVM_SUFFIX) $@.parts/*.bc -o $@.parts/all
	@opt$(LLVM_SUFFIX) -S -passes='$(2)' - < $@.parts/all > $@.parts/all.ll
	@mv $@.parts/all.ll $@ && rm -r $@.parts
endef

.PHONY: O2 raw c++ rust loops
.DELETE_ON_ERROR:
.SECONDARY:

O2: $(PROGRAMS:%=$(OUT)/O2/%.ll) $(PROGRAMS:%=$(OUT)/%.o)
raw: $(PROGRAMS:%=$(OUT)/raw/%.ll) $(PROGRAMS:%=$(OUT)/%.o)
c++: $(patsubst %.cc,$(OUT)/c++/%.ll,$(wildcard *.cc))
rust: $(patsubst %.rs,$(OUT)/rust/%.ll,$(wildcard *.rs))
loops: $(OUT)/loops/signals.ll

$(FETCHED): crates/Cargo.toml
	@cargo vendor --quiet --respect-source-config --manifest-path $< $(@D) > /dev/null
	@touch $@

$(OUT)/O2/%.ll: $(FETCHED) Makefile
	$(call module,,verify)

RAW_PASSES := function(lower-expect,sroa,simplifycfg)
$(OUT)/raw/%.ll: $(FETCHED)
	$(call module,-Xclang -disable-llvm-passes,$(RAW_PASSES))

$(OUT)/%.o: %.c sample_text.h $(FETCHED)
	@mkdir -p $(@D)
	@$(CLANG) -fPIE $< -o $@

$(OUT)/c++/%.ll: %.cc
	@mkdir -p $(@D)
	@clang++$(LLVM_SUFFIX) --target=$(TRIPLE) $($(TRIPLE).flags) -std=c++17 -O2 -w $(CXXFLAGS) -S -emit-llvm $< -o $@

$(OUT)/loops/%.ll: %.c
	@mkdir -p $(@D)
	@clang$(LLVM_SUFFIX) --target=$(TRIPLE) $($(TRIPLE).flags) -O2 $(CFLAGS) -S -emit-llvm $< -o $@

# Link-time optimization brings the standard library into the module, and rustc does it only on the way to an executable.
# The library's debug information goes.
RUST_TARGET := $(subst riscv64,riscv64gc,$(subst -linux,-unknown-linux,$(TRIPLE)))
$(OUT)/rust/%.ll: %.rs
	@mkdir -p $(@D)
	@rustc --edition 2024 --target $(RUST_TARGET) -O -C lto -C codegen-units=1 -C linker=$(TRIPLE)-gcc $(RUSTFLAGS) \
		--emit llvm-ir,link --out-dir $@.parts $<
	@opt$(LLVM_SUFFIX) -S -strip-debug - < $@.parts/$*.ll > $@ && rm -r $@.parts
