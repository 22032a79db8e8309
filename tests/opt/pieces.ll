declare { i64, i64 } @first()
declare { i64, i64 } @second()

; A struct is taken apart, passes through phis, and is put together again.
define { i64, i64 } @fields(i1 %c) {
  br i1 %c, label %one, label %two
one:
  %a = call { i64, i64 } @first()
  %a0 = extractvalue { i64, i64 } %a, 0
  %a1 = extractvalue { i64, i64 } %a, 1
  br label %end
two:
  %b = call { i64, i64 } @second()
  %b0 = extractvalue { i64, i64 } %b, 0
  %b1 = extractvalue { i64, i64 } %b, 1
  br label %end
end:
  %low = phi i64 [ %a0, %one ], [ %b0, %two ]
  %high = phi i64 [ %a1, %one ], [ %b1, %two ]
  %half = insertvalue { i64, i64 } poison, i64 %low, 0
  %whole = insertvalue { i64, i64 } %half, i64 %high, 1
  ret { i64, i64 } %whole
}

; Its fields have changed places, so it is another.
define { i64, i64 } @swapped({ i64, i64 } %a) {
  %a0 = extractvalue { i64, i64 } %a, 0
  %a1 = extractvalue { i64, i64 } %a, 1
  %half = insertvalue { i64, i64 } poison, i64 %a1, 0
  %whole = insertvalue { i64, i64 } %half, i64 %a0, 1
  ret { i64, i64 } %whole
}

; The same for the halves of a number, which is zero on one path.
define i64 @halves(i1 %c, i64 %x) {
entry:
  br i1 %c, label %split, label %end
split:
  %x0 = trunc i64 %x to i32
  %upper = lshr i64 %x, 32
  %x1 = trunc i64 %upper to i32
  br label %end
end:
  %low = phi i32 [ %x0, %split ], [ 0, %entry ]
  %high = phi i32 [ %x1, %split ], [ 0, %entry ]
  %wide0 = zext i32 %low to i64
  %wide1 = zext i32 %high to i64
  %shifted = shl i64 %wide1, 32
  %whole = or i64 %shifted, %wide0
  ret i64 %whole
}

; Shifting zero by %n could be poison, so this phi stays as it is.
define i64 @variable_shift(i1 %c, i64 %x, i64 %n) {
entry:
  br i1 %c, label %shift, label %end
shift:
  %y = lshr i64 %x, %n
  br label %end
end:
  %z = phi i64 [ %y, %shift ], [ 0, %entry ]
  %sum = xor i64 %z, 0
  ret i64 %sum
}
