; Arithmetic takes a denormal for zero where the function says so, and only for the type that it says so of.
@format = private constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define void @flushing(float %least, i1 %c) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %either = phi float [ 0x36A0000000000000, %entry ], [ 0xB6A0000000000000, %other ]
  %scaled = fmul float %either, 0x4630000000000000
  %a = bitcast float %scaled to i32
  call void @show(i32 %a)
  %is_zero = fcmp oeq float 0x36A0000000000000, 0.0
  %b = zext i1 %is_zero to i32
  call void @show(i32 %b)
  %same = fmul float %least, 1.0
  %d = bitcast float %same to i32
  call void @show(i32 %d)
  %halved = fmul float 0x3810000000000000, 0.5
  %e = bitcast float %halved to i32
  call void @show(i32 %e)
  %wide_is_zero = fcmp oeq double 0x0000000000000001, 0.0
  %f = zext i1 %wide_is_zero to i32
  call void @show(i32 %f)
  ret void
}

define i32 @main() {
  call void @flushing(float 0x36A0000000000000, i1 true)
  %halved = fmul float 0x3810000000000000, 0.5
  %bits = bitcast float %halved to i32
  call void @show(i32 %bits)
  ret i32 0
}
