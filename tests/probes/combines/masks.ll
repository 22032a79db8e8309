; What a rule computes from masks is a mask again.
; CHECK: for engine in egraph worklist; do optimized --engine $engine --verify | body twice | has 'shufflevector .*<i32 1, i32 0, i32 7, i32 6>' || exit; done
; CHECK: optimized --verify | body inserted | at_most 2

define <4 x i8> @twice(<4 x i8> %x, <4 x i8> %y) {
  %a = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
  %b = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i8> %b
}

define <4 x i8> @inserted(<4 x i8> %x, <4 x i8> %y) {
  %a = shufflevector <4 x i8> %x, <4 x i8> %y, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %e = extractelement <4 x i8> %x, i32 3
  %b = insertelement <4 x i8> %a, i8 %e, i32 0
  ret <4 x i8> %b
}
