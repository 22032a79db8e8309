; Each result is just above a tie between two values of `bfloat`, which a rounding to `float` on the way would lose.
@format = private constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define void @show_bits(bfloat %x) {
  %bits = bitcast bfloat %x to i16
  %wide = zext i16 %bits to i32
  call void @show(i32 %wide)
  ret void
}

define i32 @main() {
  ; 1 + 2^-8 + 2^-52
  %narrowed = fptrunc double 0x3FF0100000000001 to bfloat
  call void @show_bits(bfloat %narrowed)
  ; 2^62 + 2^54 + 1
  %converted = uitofp i64 4629700416936869889 to bfloat
  call void @show_bits(bfloat %converted)
  ; 3 * (1 + 3/128) + 2^-100
  %fused = call bfloat @llvm.fma.bf16(bfloat 0xR4040, bfloat 0xR3F83, bfloat 0xR0D80)
  call void @show_bits(bfloat %fused)
  ret i32 0
}
