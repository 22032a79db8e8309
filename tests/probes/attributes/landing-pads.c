// Wherever an indirect jump may land there is a mark, and the object says so.
// CHECK: asm x86-64 -fcf-protection=full | body jumps | grep -c endbr64 | is 3
// CHECK: asm aarch64 -mbranch-protection=bti | body jumps | grep -c 'hint #3[46]' | is 3
// CHECK: asm x86-64 -fcf-protection=full | body twice | grep -A1 'call.*setjmp' | has endbr64
// CHECK: asm x86-64 -fcf-protection=full | body hidden | lacks endbr64
// CHECK: asm x86-64 -fcf-protection=full >a.s && gcc -c a.s && readelf -n a.o | has 'IBT, SHSTK'
// CHECK: asm aarch64 -mbranch-protection=standard >a.s && aarch64-linux-gnu-gcc -c a.s && readelf -n a.o | has 'BTI, PAC'
// CHECK: run x86-64 -fcf-protection=full | is '7 9 1'
// CHECK: run aarch64 -mbranch-protection=standard | is '7 9 1'
// CHECK: run aarch64 -mbranch-protection=pac-ret+leaf+b-key | is '7 9 1'
#include <setjmp.h>
#include <stdio.h>
#define KEPT __attribute__((noinline))
void *volatile labels[2];
volatile int sink;
KEPT int jumps(int index) {
  labels[0] = &&first, labels[1] = &&second;
  goto *labels[index];
first:
  sink = 1;
  return 7;
second:
  return sink + 8;
}
static jmp_buf buffer;
KEPT static void hidden(void) { longjmp(buffer, 1); }
KEPT int twice(void) {
  if (setjmp(buffer)) return 1;
  hidden();
  return 0;
}
int main(void) {
  int first = jumps(0), second = jumps(1);
  printf("%d %d %d\n", first, second, twice());
}
