// A function's features turn instructions on, and its values stay the same.
// CHECK: each 'agrees $target'
// CHECK: each 'flags="--rules none" agrees $target'
// CHECK: each 'flags="--budget rounds=0" agrees $target'
// CHECK: agrees riscv64 -march=rv64gc_zba_zbb
// CHECK: agrees aarch64 -march=armv8.1-a
// CHECK: asm x86-64 -march=x86-64-v3 >ours.s && gcc -w ours.s -lm -o ours && gcc -w "$source" -lm && cmp <(./a.out) <(qemu-x86_64 -cpu max ours)
// CHECK: asm x86-64 -march=x86-64-v3 | body counts | has lzcnt
// CHECK: asm x86-64 | body counts | lacks 'lzcnt|popcnt'
// CHECK: asm aarch64 -march=armv8.1-a | body atomics | lacks ldaxr
// CHECK: asm riscv64 -march=rv64gc_zicond | body either | lacks '^\s+b'
// A select that nearly always goes one way is a branch.
// CHECK: asm x86-64 | body either | has cmov
// CHECK: asm x86-64 | body seldom | lacks cmov
#include <stdio.h>
#define KEPT __attribute__((noinline))
KEPT int counts(unsigned long x) { return __builtin_popcountl(x) + 100 * __builtin_clzl(x | 1) + 10000 * __builtin_ctz(x | 1u << 31); }
KEPT unsigned long masks(unsigned long x, int n) { return (x & x - 1) ^ (x & -x) * 3 ^ (x & (1ul << n) - 1) * 5 ^ (~x & n) ^ (long)x >> n; }
KEPT unsigned long turned(unsigned long x, int n) { return __builtin_bswap64(x << n | x >> (-n & 63)) + __builtin_bswap32(x) + __builtin_bswap16(x); }
KEPT double fused(double a, double b, double c) { return (a * b + c) * (a * c - b) - (c - a * b); }
KEPT long either(long c, long a, long b) { return c ? a : b; }
KEPT long seldom(long c, long a, long b) { return __builtin_expect(c == 7, 0) ? a : b; }
KEPT long atomics(long *p, char *q, long x) {
  long expected = x, sum = __atomic_fetch_add(p, x, __ATOMIC_SEQ_CST);
  sum += 3 * __atomic_fetch_and(p, ~x, __ATOMIC_ACQUIRE), sum += 5 * __atomic_exchange_n(p, x, __ATOMIC_RELEASE);
  sum += __atomic_compare_exchange_n(p, &expected, 9, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
  return sum + __atomic_fetch_xor(q, x & 63, __ATOMIC_RELAXED) + *p;
}

int main(void) {
  long shared = 12;
  char flag = 5;
  for (unsigned long x = 0, n = 0; n < 64; x = x * 0x9e3779b97f4a7c15 + (1ul << n), n += 3) {
    printf("%d %lx %lx %g ", counts(x), masks(x, n), turned(x, n), fused(n, 0.5, 3));
    printf("%ld %ld %ld\n", either(x & 2, n, 4), seldom(n - 2, n, 4), atomics(&shared, &flag, n));
  }
}
