; The lanes fit with and without a sign. The rule that finds one must keep the other, or the worklist goes round the two.
; CHECK: $glair compile $source --target aarch64 --engine worklist --extract ilp -o out.s 2>said && test ! -s said
define <4 x i16> @narrow(<4 x i32> %x) {
  %small = lshr <4 x i32> %x, splat (i32 20)
  %narrow = trunc <4 x i32> %small to <4 x i16>
  ret <4 x i16> %narrow
}
