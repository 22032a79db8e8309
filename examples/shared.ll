; Any extractor sees that %x is %v. As a tree, %c is then cheapest as 3 * %v + 8, in two operations. As part of the DAG it
; takes one, since %b is needed anyway.
define i32 @shared(i32 %v, i32 %w, ptr %p, ptr %q) {
  %sum = add i32 %v, %w
  %x = sub i32 %sum, %w
  %a = add i32 %x, 1
  store i32 %a, ptr %p
  %b = mul i32 %a, 3
  store i32 %b, ptr %q
  %c = add i32 %b, 5
  ret i32 %c
}
