; Division by constants needs no division.
define i32 @by_ten(i32 %x) {
  %q = udiv i32 %x, 10
  ret i32 %q
}

define i64 @by_seven(i64 %x) {
  %q = udiv i64 %x, 7
  ret i64 %q
}

define i32 @signed_remainder(i32 %x) {
  %r = srem i32 %x, 9
  ret i32 %r
}

define i64 @elements_between(i64 %bytes) {
  %n = sdiv exact i64 %bytes, 24
  ret i64 %n
}

; One division gives both results.
define i64 @quotient_and_remainder(i64 %x, i64 %y) {
  %q = sdiv i64 %x, %y
  %r = srem i64 %x, %y
  %both = xor i64 %q, %r
  ret i64 %both
}
