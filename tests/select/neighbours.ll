declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; Fields that are set one by one take one store where that is aligned.
define void @fields(ptr %p) {
  %b = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %b, align 1
  store i8 1, ptr %p, align 8
  %c = getelementptr i8, ptr %p, i64 2
  store i16 3, ptr %c, align 2
  %d = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %d, align 4
  ret void
}

; Buffers that are never alive together take the same bytes.
define void @buffers() {
  %a = alloca [64 x i8], align 8
  %b = alloca [48 x i8], align 16
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @use(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}

; An address that each of several cold paths computes is not worth a register on any of them.
define void @paths(ptr %p, i32 %n) {
  switch i32 %n, label %end [ i32 1, label %one
                              i32 200, label %two
                              i32 30000, label %three ], !prof !0
one:
  %a = getelementptr i8, ptr %p, i64 8
  %x = load i8, ptr %a
  %wide = zext i8 %x to i32
  store i32 %wide, ptr %a
  br label %end
two:
  %b = getelementptr i8, ptr %p, i64 8
  %y = load i16, ptr %b
  %wider = zext i16 %y to i64
  store i64 %wider, ptr %b
  br label %end
three:
  %c = getelementptr i8, ptr %p, i64 8
  %z = load i8, ptr %c
  %signed = sext i8 %z to i16
  store i16 %signed, ptr %c
  br label %end
end:
  ret void
}

!0 = !{!"branch_weights", i32 10000, i32 1, i32 1, i32 1}
