; The address gets a variable of its own, so only the flags of the decrement read the counter.
; CHECK: each 'asm $target | body fill | loop | at_most 6'
; CHECK: asm x86-64 | body fill | loop | has 'decl'
define void @fill(ptr %p) {
start:
  br label %loop
loop:
  %left = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add nsw i32 %left, -1
  %index = sext i32 %next to i64
  %at = getelementptr i8, ptr %p, i64 %index
  store i8 120, ptr %at
  %done = icmp eq i32 %next, 0
  br i1 %done, label %end, label %loop
end:
  ret void
}
