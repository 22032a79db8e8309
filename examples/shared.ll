; As a tree, %c is cheapest as 3 * %x + 8, in two operations. As part of the DAG it takes one, since %b is needed anyway.
define i32 @shared(i32 %x, ptr %p, ptr %q) {
  %a = add i32 %x, 1
  store i32 %a, ptr %p
  %b = mul i32 %a, 3
  store i32 %b, ptr %q
  %c = add i32 %b, 5
  ret i32 %c
}
