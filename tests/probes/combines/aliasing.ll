; A load takes a stored value across a store only if that one is known to go elsewhere.
; CHECK: for engine in egraph worklist; do optimized --engine $engine --passes none | body typed | has 'ret i32 7' || exit; done
; CHECK: optimized --passes none | body through_char | has 'load i32'
; CHECK: optimized --passes none | body restricted | has 'ret i32 7'
; CHECK: optimized --passes none | body unknown | has 'load i32'
; CHECK: optimized --passes none | body overlapping | has 'load i32'
; CHECK: optimized --passes none | body across_call | has 'load i32'
; CHECK: optimized --passes none | body read_between | grep -c store | is 2
; CHECK: optimized --passes none --rules none | body typed | has 'load i32'

declare void @anything()

define i32 @typed(ptr %p, ptr %q) {
  store i32 7, ptr %p, !tbaa !3
  store float 1.0, ptr %q, !tbaa !5
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

define i32 @through_char(ptr %p, ptr %q) {
  store i32 7, ptr %p, !tbaa !3
  store i8 1, ptr %q, !tbaa !6
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

define i32 @restricted(ptr noalias %p, ptr %q) {
  store i32 7, ptr %p
  store i32 1, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @unknown(ptr %p, ptr %q) {
  store i32 7, ptr %p
  store i32 1, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @overlapping(ptr %p, i8 %x) {
  store i32 7, ptr %p
  %q = getelementptr i8, ptr %p, i64 3
  store i8 %x, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @across_call(ptr %p) {
  store i32 7, ptr %p
  call void @anything()
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @read_between(ptr %p, ptr %q) {
  store i32 7, ptr %p
  %v = load i32, ptr %q
  store i32 8, ptr %p
  ret i32 %v
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"float", !1, i64 0}
!5 = !{!4, !4, i64 0}
!6 = !{!1, !1, i64 0}
