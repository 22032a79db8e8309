; Tail calls under `tailcc` take no stack, whatever they pass. `preserve_mostcc` and `coldcc` keep what llc's callers
; leave in registers. `split` has llc compile the functions that match, and glair the others.
; CHECK: each 'run $target | is "3000036 3000036 66 66"'
; CHECK: split x86-64 '^(main|wide)$' | is "3000036 3000036 66 66"
; CHECK: split x86-64 '^(narrow|keeps|rare)$' | is "3000036 3000036 66 66"
; CHECK: split aarch64 '^(wide|keeps)$' | is "3000036 3000036 66 66"
declare i32 @printf(ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @__gcc_personality_v0(...)

@format = constant [17 x i8] c"%ld %ld %ld %ld\0A\00"
@number = constant [9 x i8] c"%ld %.1f\00"
@values = global [8 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 38]

define tailcc i64 @narrow(i64 %count, i64 %sum) {
  %done = icmp eq i64 %count, 0
  br i1 %done, label %leave, label %again
leave:
  ret i64 %sum
again:
  %left = sub i64 %count, 1
  %result = tail call tailcc i64 @wide(i64 %left, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 1, i64 %sum, i64 2)
  ret i64 %result
}

define tailcc i64 @wide(i64 %count, i64, i64, i64, i64, i64, i64, i64, i64 %one, i64 %sum, i64 %two) {
  %three = add i64 %one, %two
  %more = add i64 %sum, %three
  %result = tail call tailcc i64 @narrow(i64 %count, i64 %more)
  ret i64 %result
}

define preserve_mostcc void @keeps(i64 %x) {
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr null, i64 0, ptr @number, i64 %x, double 1.5)
  ret void
}

define coldcc void @rare(i64 %x) {
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr null, i64 0, ptr @number, i64 %x, double 1.5)
  ret void
}

define i32 @main() personality ptr @__gcc_personality_v0 {
  %first = call tailcc i64 @narrow(i64 1000000, i64 36)
  %second = invoke tailcc i64 @wide(i64 1000000, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 1, i64 33, i64 2)
      to label %returned unwind label %unwound
unwound:
  %pad = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %pad
returned:
  %a = load volatile i64, ptr @values
  %b = load volatile i64, ptr getelementptr (i64, ptr @values, i64 1)
  %c = load volatile i64, ptr getelementptr (i64, ptr @values, i64 2)
  %d = load volatile i64, ptr getelementptr (i64, ptr @values, i64 3)
  %e = load volatile i64, ptr getelementptr (i64, ptr @values, i64 4)
  %f = load volatile i64, ptr getelementptr (i64, ptr @values, i64 5)
  %g = load volatile i64, ptr getelementptr (i64, ptr @values, i64 6)
  %h = load volatile i64, ptr getelementptr (i64, ptr @values, i64 7)
  %float = sitofp i64 %h to double
  store volatile double %float, ptr @values
  call preserve_mostcc void @keeps(i64 %a)
  call coldcc void @rare(i64 %a)
  %ab = add i64 %a, %b
  %cd = add i64 %c, %d
  %ef = add i64 %e, %f
  %abcd = add i64 %ab, %cd
  %efg = add i64 %ef, %g
  %seven = add i64 %abcd, %efg
  %third = add i64 %seven, %h
  %back = fptosi double %float to i64
  %fourth = add i64 %seven, %back
  call i32 (ptr, ...) @printf(ptr @format, i64 %first, i64 %second, i64 %third, i64 %fourth)
  ret i32 0
}
