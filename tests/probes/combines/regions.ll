; Regions are explored in a function of any size, and the statistics say how many.
; CHECK: echo 'define i32 @f(i32 %a, i32 %b, i32 %c, ptr %p) {' >big.ll && for i in $(seq 300); do echo "%v$i = load volatile i32, ptr %p"; done >>big.ll && sed -n '/^  %/p' "$source" >>big.ll && echo 'ret i32 %r }' >>big.ll && "$glair" opt big.ll --stats stats.json | has 'ret i32 %a' && has '"explored": *[1-9]' <stats.json

define i32 @f(i32 %a, i32 %b, i32 %c) {
  %s = add i32 %a, %b
  %t = add i32 %s, %c
  %u = sub i32 %t, %b
  %r = sub i32 %u, %c
  ret i32 %r
}
