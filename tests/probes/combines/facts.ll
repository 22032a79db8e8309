; A guard sees a fact where it holds, and nowhere else.
; CHECK: for engine in egraph worklist; do optimized --engine $engine --passes none | body one_side | grep -c urem | is 1 || exit; done
; CHECK: optimized --passes none | body after_join | has urem
; CHECK: optimized --passes none | body before_assume | grep -c urem | is 1
; CHECK: optimized --passes none | body in_arm | lacks ' and '
; CHECK: optimized --passes none | body by_attribute | lacks ' and '
; CHECK: optimized --passes none | body stays_even | has 'ret i32 0'
; CHECK: optimized --passes none | body turns_odd | has ' and '

declare void @use(i32)
declare void @llvm.assume(i1)
declare i1 @again()

define i32 @one_side(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %less, label %other
less:
  %a = urem i32 %x, %y
  ret i32 %a
other:
  %b = urem i32 %x, %y
  ret i32 %b
}

define i32 @after_join(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %less, label %join
less:
  call void @use(i32 %x)
  br label %join
join:
  %r = urem i32 %x, %y
  ret i32 %r
}

define i32 @before_assume(i32 %x, i32 %y) {
  %a = urem i32 %x, %y
  call void @use(i32 %a)
  %c = icmp ult i32 %x, %y
  call void @llvm.assume(i1 %c)
  %b = urem i32 %x, %y
  ret i32 %b
}

define i32 @in_arm(i32 noundef %x, i32 %y) {
  %c = icmp ult i32 %x, 10
  %a = and i32 %x, 15
  %r = select i1 %c, i32 %a, i32 %y
  ret i32 %r
}

define i32 @by_attribute(i32 range(i32 0, 200) %x) {
  %r = and i32 %x, 255
  ret i32 %r
}

define i32 @stays_even() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 6
  %c = call i1 @again()
  br i1 %c, label %loop, label %end
end:
  %r = and i32 %i, 1
  ret i32 %r
}

define i32 @turns_odd() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %c = call i1 @again()
  br i1 %c, label %loop, label %end
end:
  %r = and i32 %i, 1
  ret i32 %r
}
