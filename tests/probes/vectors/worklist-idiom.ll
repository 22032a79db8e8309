; The worklist takes another way to compute a vector only if the machine's instructions make it no dearer.
; CHECK: $glair compile $source --target aarch64 --engine worklist --extract ilp | has 'smlal'
define <4 x i32> @accumulate(<4 x i32> %sum, <4 x i16> %a, <4 x i16> %b) {
  %x = sext <4 x i16> %a to <4 x i32>
  %y = sext <4 x i16> %b to <4 x i32>
  %product = mul <4 x i32> %x, %y
  %next = add <4 x i32> %sum, %product
  ret <4 x i32> %next
}
