; asm goto with an output in the flags
define i8 @refused() {
  %zero = callbr i8 asm "jz ${1:l}", "={@ccz},!i"() to label %next [label %other]
next:
  ret i8 %zero
other:
  ret i8 %zero
}
