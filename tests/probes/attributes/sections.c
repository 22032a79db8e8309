// All that share a section's name agree on its flags, and the linker keeps what it is told to.
// CHECK: each 'run $target | is "3 4"'
// CHECK: asm x86-64 >a.s && gcc -c a.s && readelf -SW a.o | has '\.note\.mine +NOTE'
// CHECK: asm x86-64 >a.s && gcc -c a.s && readelf -SW a.o | grep -c ' table ' | is 1
// CHECK: link=-Wl,--gc-sections run aarch64 && grep -q NOBODY-READS-THIS program
#include <stdio.h>
int three = 3;
__attribute__((section("table"), used)) const long number = 4;
__attribute__((section("table"), used)) int *const pointer = &three;
__attribute__((section(".note.mine"), used, aligned(4))) const int note[3] = {0, 0, 1};
__attribute__((retain, used)) static const char tag[] = "NOBODY-READS-THIS";
int main(void) { printf("%d %ld\n", **(int *const volatile *)&pointer, *(const volatile long *)&number); }
