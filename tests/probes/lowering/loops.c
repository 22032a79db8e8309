// Each form of a loop gives the same values, whichever engine, selector and rules choose it.
// CHECK: each 'agrees $target -fno-vectorize -fno-unroll-loops'
// CHECK: each 'agrees $target -fno-vectorize'
// CHECK: each 'agrees $target -Oz'
// CHECK: each 'flags="--rules none" agrees $target -fno-vectorize'
// CHECK: each 'flags="--engine worklist" agrees $target -fno-vectorize'
// CHECK: each 'flags="--extract greedy --allocator regalloc2" agrees $target -fno-vectorize'
// Pointers take the place of the index, and one of them ends the loop.
// CHECK: asm riscv64 -fno-vectorize -fno-unroll-loops | body dot | loop | at_most 7
// CHECK: flags='--engine worklist --extract ilp' asm riscv64 -fno-vectorize -fno-unroll-loops | body dot | loop | at_most 8
// CHECK: asm aarch64 -fno-vectorize -fno-unroll-loops | body copy_back | loop | at_most 4
// CHECK: ir riscv64 -fno-unroll-loops >in.ll && "$glair" explain in.ll --target riscv64 --function dot | tee said | has 'end_by_address' && has 'an induction variable' <said
#include <stdio.h>
#define KEPT __attribute__((noinline))
static long longs[400];
static short shorts[400];
static unsigned char bytes[400];

KEPT long dot(const long *a, const short *b, long n) { long s = 0; for (long i = 0; i < n; i++) s += a[i] * b[i]; return s; }
// Eight times the limit wraps round to 24, and the loop must not end there.
KEPT long find(const long *a, unsigned long n, long wanted) {
  unsigned long i;
  for (i = 0; i != n; i++) if (a[i] == wanted) break;
  return i;
}
KEPT long find_short(const long *a, unsigned n, long wanted) {
  for (unsigned long i = 0; i != n; i++) if (a[i] == wanted) return i;
  return -1;
}
KEPT long strided(const long *a, long n, long stride) { long s = 0; for (long i = 0; i < n; i++) s = 3 * s + a[i * stride]; return s; }
KEPT void copy_back(long *to, const long *from, long n) { while (n--) *--to = *--from; }
KEPT unsigned wraps(const unsigned char *p, unsigned char from, unsigned char to) {
  unsigned s = 0;
  for (unsigned char i = from; i != to; i += 3) s = s * 5 + p[i];
  return s;
}
KEPT long nested(long (*m)[20], int rows, int columns) {
  long s = 0;
  for (int i = 1; i < rows; i++) for (int j = columns - 1; j > 0; j--) s += m[i][j] - m[i - 1][j - 1] + (i ^ j);
  return s;
}
KEPT long sometimes(const long *a, const unsigned char *when, long n) {
  long s = 0, i;
  for (i = 5; i < n; i += 2) if (when[i] & 1) s += a[i + 1];
  return s + i;
}
KEPT void *own_address(void **p, long n) { for (; n; n--, p++) *p = p; return p; }
KEPT unsigned char *pack(unsigned char *out, const short *in, long n) {
  for (long i = 0; i < n; i++) if (in[i] & 4) *out++ = in[i], *out++ = in[i] >> 8;
  return out;
}

int main(void) {
  for (int i = 0; i < 400; i++) longs[i] = i * i - 77, shorts[i] = 1000 - 37 * i, bytes[i] = i * 11;
  for (long n = 0; n < 11; n++) {
    printf("%ld %ld %ld ", dot(longs, shorts, n), find(longs, (1ul << 61) + n, 23), find_short(longs, n, -28));
    printf("%ld %ld %ld ", strided(longs, n, 7), strided(longs + 90, n, -5), strided(longs, n, 0));
    printf("%u %ld %ld ", wraps(bytes, 250, 1 + n), nested((void *)longs, n, 2 * n), sometimes(longs, bytes, 3 * n));
    long copy[12] = {0};
    void *own[12] = {0};
    unsigned char packed[24] = {0};
    copy_back(copy + 11, longs + 50, n);
    printf("%ld %d ", copy[11 - n] + copy[10], own_address(own, n) == own + n && own[n / 2] == (n ? own + n / 2 : 0));
    long length = pack(packed, shorts, n) - packed;
    printf("%ld %d\n", length, packed[1] + packed[2]);
  }
}
