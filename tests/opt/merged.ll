declare i64 @thread() memory(none) nounwind willreturn
declare float @root(float) memory(none) nounwind willreturn
declare void @use(i64)

; The load that stays keeps what both promised, and what is known to be safe.
define float @loads(ptr %p) {
  %a = load float, ptr %p, !nofpclass !0, !unheard.of !1, !shared !1, !annotation !2
  %b = load float, ptr %p, !shared !1
  %r = fadd float %a, %b
  ret float %r
}

define float @calls(float %x) {
  %a = call float @root(float %x), !fpmath !3, !unheard.of !1
  %b = call float @root(float %x)
  %r = fadd float %a, %b
  ret float %r
}

define float @operations(float %x, float %y) {
  %a = fdiv float %x, %y, !unheard.of !1
  %b = fdiv float %x, %y
  %r = fadd float %a, %b
  ret float %r
}

; A coroutine may resume on another thread.
define void @coroutine() presplitcoroutine {
  %a = call i64 @thread()
  call void @use(i64 %a)
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  %b = call i64 @thread()
  call void @use(i64 %b)
  ret void
}

define void @marked() {
  %a = call i64 @thread() nomerge
  %b = call i64 @thread() nomerge
  call void @use(i64 %a)
  call void @use(i64 %b)
  ret void
}

!0 = !{i32 3}
!1 = !{}
!2 = !{!"note"}
!3 = !{float 2.5}
