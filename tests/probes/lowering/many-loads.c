// clang loads all the bytes of a vector before it uses one. In that order they would not fit in the registers.
// CHECK: asm x86-64 | body weigh | lacks rsp
// CHECK: each 'agrees $target'
#include <stdio.h>

__attribute__((noinline)) void weigh(unsigned char *restrict out, const unsigned char *in, int count) {
  for (int at = 0; at < count; at++) out[at] = (3 * in[4 * at] + 11 * in[4 * at + 1] + 2 * in[4 * at + 2]) >> 4;
}

int main(void) {
  unsigned char in[400], out[100];
  for (int at = 0; at < 400; at++) in[at] = at * 37;
  weigh(out, in, 100);
  for (int at = 0; at < 100; at++) printf("%d\n", out[at]);
}
