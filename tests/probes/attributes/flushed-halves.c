// A subnormal `_Float16` is a normal `float`, so flushing subnormal floats to zero does not touch it.
// CHECK: run x86-64 | is '0x1p-24 3'
#include <stdio.h>
#include <xmmintrin.h>
volatile union { _Float16 value; unsigned short bits; } half = {.bits = 1};
int main(void) {
  _mm_setcsr(_mm_getcsr() | 0x8040);
  float widened = half.value;
  half.value = widened * 3;
  printf("%a %d\n", widened, half.bits);
}
