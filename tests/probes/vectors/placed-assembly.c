// A plain statement takes its operands where they are.
// CHECK: clang-22 -O2 -mavx2 -mfma -S -emit-llvm $source -o in.ll && $glair compile in.ll -o out.s && has 'vfmadd231pd %ymm3, %ymm2, %ymm0' <out.s && ! grep -q vmov out.s
typedef double quad __attribute__((vector_size(32)));

quad accumulate(quad sum, quad unused, quad a, quad b) {
  __asm__("vfmadd231pd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
}
