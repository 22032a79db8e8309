define i32 @neither(i32 %x, i32 %y) {
  %not.x = xor i32 %x, -1
  %not.y = xor i32 %y, -1
  %neither = and i32 %not.x, %not.y
  ret i32 %neither
}
