// A caller may leave the stack unaligned, and then no SSE instruction may have a spill slot as its operand.
// CHECK: clang-22 -O2 -mstackrealign -S -emit-llvm $source -o in.ll && $glair compile in.ll -o out.s && has paddd <out.s && ! grep -q 'paddd.*(' out.s
typedef int four __attribute__((vector_size(16)));
four next(void);

four sum(four a) { return a + next(); }
