; What one load promises says nothing of another from the same place.
; CHECK: asm x86-64 | body twice | has 'sar'
; CHECK: asm x86-64 | body parameter | at_most 3
; CHECK: asm x86-64 | body result | lacks 'lea|cmov'
define i32 @twice(ptr %p, ptr %q) {
  %small = load i32, ptr %p, !range !0
  %any = load i32, ptr %p
  store i32 %small, ptr %q
  %r = sdiv i32 %any, 8
  ret i32 %r
}

define i32 @parameter(i32 range(i32 0, 1000) %x) {
  %r = sdiv i32 %x, 8
  ret i32 %r
}

declare range(i32 0, 1000) i32 @small()

define i32 @result() {
  %x = call i32 @small()
  %r = sdiv i32 %x, 8
  ret i32 %r
}

!0 = !{i32 0, i32 1000}
