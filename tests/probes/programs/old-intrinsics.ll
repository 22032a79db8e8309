; The spellings that LLVM has retired and still reads.
; CHECK: run x86-64 | is "1 29 7 255 1 4 15360 6"
; CHECK: optimized | opt-22 -passes=verify -disable-output
declare i32 @llvm.flt.rounds()
declare i32 @llvm.ctlz.i32(i32)
declare void @llvm.memcpy.p0i8.p0i8.i64(ptr, ptr, i64, i32, i1)
declare <16 x i8> @llvm.x86.sse2.paddus.b(<16 x i8>, <16 x i8>)
declare i8 @llvm.x86.addcarry.u32(i8, i32, i32, ptr)
declare i16 @llvm.convert.to.fp16.f32(float)
declare <4 x i32> @llvm.experimental.stepvector.v4i32()
declare i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32>)
declare i32 @printf(ptr, ...)

@seven = global i32 7
@format = constant [25 x i8] c"%d %d %d %d %d %d %d %d\0A\00"

define i32 @main() {
  %slot = alloca i32
  %mode = call i32 @llvm.flt.rounds()
  call void @llvm.memcpy.p0i8.p0i8.i64(ptr %slot, ptr @seven, i64 4, i32 4, i1 false)
  %copy = load i32, ptr %slot
  %zeros = call i32 @llvm.ctlz.i32(i32 %copy)
  %sums = call <16 x i8> @llvm.x86.sse2.paddus.b(<16 x i8> splat (i8 200), <16 x i8> splat (i8 100))
  %lane = extractelement <16 x i8> %sums, i32 3
  %limit = zext i8 %lane to i32
  %bit = call i8 @llvm.x86.addcarry.u32(i8 1, i32 -4, i32 %copy, ptr %slot)
  %carry = zext i8 %bit to i32
  %sum = load i32, ptr %slot
  %half = call i16 @llvm.convert.to.fp16.f32(float 1.0)
  %one = zext i16 %half to i32
  %steps = call <4 x i32> @llvm.experimental.stepvector.v4i32()
  %total = call i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32> %steps)
  call i32 (ptr, ...) @printf(ptr @format, i32 %mode, i32 %zeros, i32 %copy, i32 %limit, i32 %carry, i32 %sum, i32 %one, i32 %total)
  ret i32 0
}
