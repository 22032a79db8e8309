// So many values are live through so many blocks that most stay in their spill slots. Each is branched on as soon as it is
// defined, and the loop moves a long cycle of phis at once.
// CHECK: each 'agrees $target'
#include <stdio.h>

#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define MANY(f, n) EIGHT(f, n##0) EIGHT(f, n##1) EIGHT(f, n##2) EIGHT(f, n##3) EIGHT(f, n##4) EIGHT(f, n##5) EIGHT(f, n##6) EIGHT(f, n##7)
#define ALL(f) MANY(f, 1) MANY(f, 2) MANY(f, 3) MANY(f, 4) MANY(f, 5) MANY(f, 6)

static unsigned long state = 1, sum;
__attribute__((noinline)) static unsigned long next(void) { return (state = state * 6364136223846793005 + 1) >> 9; }
__attribute__((noinline)) static void note(unsigned long value) { sum = sum * 31 + value; }

#define DEFINE(n) unsigned long v##n = next(); if (!v##n) note(n);
#define USE(n) if (next() & 1024) note(v##n ^ round);
#define PASS(n) { unsigned long own = v##n; v##n = carried; carried = own; }

int main(void) {
  ALL(DEFINE)
  unsigned long carried = 0;
  for (unsigned long round = next() % 4 + 3; round; round--) {
    ALL(USE)
    MANY(PASS, 1) MANY(PASS, 6)
  }
  printf("%lu\n", sum + carried);
}
