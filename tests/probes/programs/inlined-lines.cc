// A debugger and a symbolizer see each inlined call, with either assembler. The code is as without -g.
// CHECK: run x86-64 -g >at && llvm-addr2line-22 -Cfie program $(cat at) | sed 's|.*/||' | is 'inner(int) inlined-lines.cc:14 outer(int) inlined-lines.cc:16 main inlined-lines.cc:18'
// CHECK: run x86-64 -g >/dev/null && gdb -batch -nx -ex 'break where' -ex run -ex bt program | grep -o ' at .*' | sed 's/.*://' | tail -4 | is '12 14 16 18'
// CHECK: each 'run $target -g >/dev/null && llvm-dwarfdump-22 --verify --quiet program && llvm-dwarfdump-22 --debug-line ours.o | has "^0x\w+ +14 "'
// CHECK: each 'for level in 0 2; do asm $target -g$level | grep -P "^\t[a-z]" >$level; done; cmp 0 2'
// CHECK: asm x86-64 -Rpass=inline 2>/dev/null | lacks '\.loc'
extern char __executable_start[];
extern "C" int printf(const char *, ...);
volatile int sink;

// Prints the address of its call.
__attribute__((noinline)) void where() { printf("%#lx\n", (char *)__builtin_return_address(0) - 1 - __executable_start); }

inline void inner(int x) { where(); sink = x; }

inline void outer(int x) { inner(x + 1); sink = x; }

int main(int argc, char **) { outer(argc); return 0; }
