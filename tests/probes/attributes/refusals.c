// What glair cannot honour is refused by its name.
// CHECK: refused asm x86-64 -mretpoline && has retpoline <said
// CHECK: refused asm x86-64 -fsanitize=safe-stack && has safestack <said
// CHECK: refused asm x86-64 -fsanitize=kcfi && has kcfi <said
// CHECK: refused asm x86-64 -pg -mfentry && has fentry <said
// CHECK: refused asm x86-64 -fxray-instrument && has xray <said
// CHECK: refused asm x86-64 -mavx512f && has 'vector of 512 bits' <said
// CHECK: refused asm riscv64 -march=rv64imac -mabi=lp64 && has float <said
// CHECK: refused asm aarch64 -mharden-sls=all && has harden-sls <said
// CHECK: ir aarch64 --target=arm64-apple-macos >other.ll && refused $glair compile other.ll -o - && has ELF <said
// CHECK: each 'asm $target -fno-jump-tables -fno-math-errno -ffast-math >/dev/null'
typedef int wide __attribute__((vector_size(64)));
wide sum(wide a, wide b) { return a + b; }
double half(double x, double (*call)(double)) { return call(x) / 2; }
