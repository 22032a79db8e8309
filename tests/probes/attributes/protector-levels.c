// Each level of stack protection guards the frames that clang's does, and an intact canary changes nothing.
// CHECK: each 'asm $target -fstack-protector | body characters | has __stack_chk_fail'
// CHECK: asm x86-64 -fstack-protector | body numbers | lacks __stack_chk_fail
// CHECK: asm x86-64 -fstack-protector-strong | body numbers | has __stack_chk_fail
// CHECK: asm x86-64 -fstack-protector-strong | body address | has __stack_chk_fail
// CHECK: asm x86-64 -fstack-protector-strong | body plain | lacks __stack_chk_fail
// CHECK: asm x86-64 -fstack-protector-all | body plain | has __stack_chk_fail
// CHECK: asm x86-64 -fstack-protector-all -mstack-protector-guard-reg=gs -mstack-protector-guard-offset=24 | has '%gs:24'
// CHECK: asm x86-64 -fstack-protector-all -mstack-protector-guard=global | has __stack_chk_guard
// CHECK: each 'run $target -fstack-protector-all | is 16'
#include <stdio.h>
#define KEPT __attribute__((noinline))
KEPT void fill(void *at) { *(volatile int *)at = 5; }
KEPT int characters(void) { _Alignas(int) char text[16]; fill(text); return text[0]; }
KEPT int numbers(void) { int list[4]; fill(list); return list[0]; }
KEPT int address(void) { int one; fill(&one); return one; }
KEPT int plain(int x) { return x; }
int main(int argc, char **argv) { printf("%d\n", characters() + numbers() + address() + plain(argc)); }
