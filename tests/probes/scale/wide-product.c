// A product of many limbs is a loop, and agrees with one that is taken limb by limb.
// CHECK: run x86-64 | is same
// CHECK: asm x86-64 | body product | at_most 4000
#include <stdio.h>
#include <string.h>

enum { LIMBS = 64 };
typedef unsigned _BitInt(LIMBS * 64) Wide;

__attribute__((noinline)) void product(Wide *result, const Wide *a, const Wide *b) { *result = *a * *b; }

int main(void) {
  static unsigned long a[LIMBS], b[LIMBS], expected[LIMBS], state = 1;
  static Wide x, y, z;
  for (int i = 0; i < LIMBS; i++) {
    a[i] = i % 7 ? (state = state * 6364136223846793005 + 1) : -1;
    b[i] = i % 5 ? (state = state * 6364136223846793005 + 1) : -1;
  }
  for (int row = 0; row < LIMBS; row++) {
    unsigned __int128 carry = 0;
    for (int at = row; at < LIMBS; at++, carry >>= 64)
      expected[at] = carry += (unsigned __int128)a[row] * b[at - row] + expected[at];
  }
  memcpy(&x, a, sizeof x);
  memcpy(&y, b, sizeof y);
  product(&z, &x, &y);
  puts(memcmp(&z, expected, sizeof z) ? "different" : "same");
}
