// Accesses join only where nothing between them can tell.
// CHECK: each 'agrees $target -fno-slp-vectorize'
// CHECK: each 'flags="--allocator regalloc2" agrees $target -fno-slp-vectorize'
// CHECK: asm aarch64 -fno-slp-vectorize | body both | at_most 2
// CHECK: asm aarch64 -fno-slp-vectorize | body overlapping | lacks 'ldp|stp'
// CHECK: asm aarch64 -fno-slp-vectorize | body device | lacks 'ldp|stp'
// CHECK: asm x86-64 -fno-slp-vectorize | body little | at_most 2
// CHECK: asm aarch64 -fno-slp-vectorize -mstrict-align | body little | lacks ldrh
// CHECK: asm x86-64 -fno-slp-vectorize | body put | at_most 2
// CHECK: asm x86-64 | body divided | grep -c idiv | is 1
// CHECK: asm x86-64 | body floored | lacks cmp
#include <stdio.h>
#define KEPT __attribute__((noinline))
KEPT void both(long *p, long a, long b) { p[3] = b, p[2] = a; }
KEPT void overlapping(long *to, long *from) { to[0] = from[0]; to[1] = from[1]; }
KEPT long device(volatile long *p) { p[0] = 1, p[1] = 2; return p[2] + p[3]; }
KEPT unsigned little(const unsigned char *p) { return p[4] | p[5] << 8; }
KEPT unsigned big(const unsigned char *p) { return p[0] << 8 | p[1]; }
KEPT void put(unsigned char *p, unsigned x) { p[1] = x, p[2] = x >> 8; }
KEPT long divided(long a, long b) { return a / b ^ a % b; }
KEPT unsigned floored(unsigned a, unsigned b) { return a < b ? 0 : a - b; }
KEPT long last(long *count, long *other, long by) { *count -= 1; return *count ? *other / by : -*other; }
KEPT int negative(int *p, int by) { if ((*p += by) < 0) return puts("below"); return 0; }

int main(void) {
  long a[6] = {1, 2, 3, 4, 5, 6};
  unsigned char b[8] = {1, 2, 3, 4, 0xf5, 0xf6, 7, 8};
  both(a, 30, 40), overlapping(a + 1, a), put(b, 0x1abcd);
  printf("%ld %ld %ld %ld %x %x\n", a[0], a[1], a[2], a[3], little(b), big(b + 1));
  printf("%ld %ld %u %u\n", device(a), divided(-47, 5), floored(3, 9), floored(9, 3));
  for (int i = 0, sum = 4; i < 3; i++) printf("%ld\n", last(a + 1, a + i, 1) + (negative(&sum, -2) != 0));
}
