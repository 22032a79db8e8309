; A pair of loads of four bytes each would read two beyond these.
; CHECK: asm aarch64 | lacks ldp
define <4 x i8> @six_bytes(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 4
  %four = load <4 x i8>, ptr %p, align 4
  %two = load <2 x i8>, ptr %next, align 4
  %sum = add <2 x i8> %two, %two
  store <2 x i8> %sum, ptr %q, align 2
  %twice = mul <4 x i8> %four, %four
  ret <4 x i8> %twice
}
