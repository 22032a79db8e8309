; A test for one set bit, or for several, needs no count of them.
define i1 @is_power_of_two(i64 %x) {
  %n = call i64 @llvm.ctpop.i64(i64 %x)
  %r = icmp eq i64 %n, 1
  ret i1 %r
}

define i1 @has_several_bits(i32 %x) {
  %n = call i32 @llvm.ctpop.i32(i32 %x)
  %r = icmp ugt i32 %n, 1
  ret i1 %r
}
