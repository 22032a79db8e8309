// A square root is an instruction. The library is called only to set `errno`.
// CHECK: clang-22 -O2 -S -emit-llvm $source -o in.ll && $glair compile in.ll -o out.s && has sqrtsd <out.s && gcc out.s -lm && ./a.out
#include <errno.h>
#include <math.h>

volatile double nine = 9, negative = -1;

int main(void) {
  errno = 0;
  if (sqrt(nine) != 3 || errno != 0) return 1;
  return !isnan(sqrt(negative)) || errno != EDOM;
}
