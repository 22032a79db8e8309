// The fields of an array of records are sorted by the accesses themselves.
// CHECK: clang-22 --target=aarch64-linux-gnu -O2 -S -emit-llvm $source -o in.ll && $glair compile in.ll -o out.s && has ld3 <out.s && has st4 <out.s
void add_alpha(unsigned char *restrict out, const unsigned char *in, int count) {
  for (int i = 0; i < count; i++)
    out[4 * i] = in[3 * i + 2], out[4 * i + 1] = in[3 * i + 1], out[4 * i + 2] = in[3 * i], out[4 * i + 3] = 255;
}
