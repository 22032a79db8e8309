// Carry chains, and the instructions with which a program asks about its processor.
// CHECK: run x86-64 -mxsave | is "0 8 1 ffffffff 1 3"
#include <immintrin.h>
#include <stdio.h>
volatile unsigned long long ones = -1;
int main(void) {
  unsigned long long low, high;
  unsigned narrow;
  int carry = _addcarry_u64(_addcarry_u64(0, ones, 1, &low), ones, 8, &high);
  int borrow = _subborrow_u32(2, ones, ones, &narrow);
  _mm_pause();
  printf("%llx %llx %d %x %d %d\n", low, high, carry, narrow, borrow, (int)_xgetbv(0) & 3);
}
