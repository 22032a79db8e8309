// The outputs of `asm goto` are there on each of its edges.
// CHECK: each 'run $target | is "108 207"'
// CHECK: each 'run $target -O0 | is "108 207"'
// CHECK: each 'flags="--allocator regalloc2" run $target | is "108 207"'
#include <stdio.h>
__attribute__((noinline)) long leaves(long x, long kept) {
  long y;
#if __x86_64__
  asm goto("leaq 7(%1), %0; testq %1, %1; jz %l[zero]; js %l[never]" : "=&r"(y) : "r"(x) : "rbx" : zero, never);
#elif __aarch64__
  asm goto("add %0, %1, #7; cbz %1, %l[zero]; tbnz %1, #63, %l[never]" : "=&r"(y) : "r"(x) : "x19" : zero, never);
#else
  asm goto("addi %0, %1, 7; beqz %1, %l[zero]; bltz %1, %l[never]" : "=&r"(y) : "r"(x) : "s1" : zero, never);
#endif
  return y + kept;
zero:
  return y + 2 * kept;
never:
  return -1;
}
int main(int argc, char **argv) { printf("%ld %ld\n", leaves(argc, 100), leaves(argc - 1, 100)); }
