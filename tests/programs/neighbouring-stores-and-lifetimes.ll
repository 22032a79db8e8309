; Stores may be joined, and allocas may share their bytes, only where no one can tell.
@format = private constant [9 x i8] c"%016llx\0A\00"
declare i32 @printf(ptr, ...)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define void @show(ptr %p) noinline {
  %v = load i64, ptr %p
  call i32 (ptr, ...) @printf(ptr @format, i64 %v)
  ret void
}

define void @overwritten(ptr %p, i8 %x) noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p4 = getelementptr i8, ptr %p, i64 4
  store i8 1, ptr %p, align 8
  store i8 %x, ptr %p, align 8
  store i8 2, ptr %p1, align 1
  store i32 -1, ptr %p4, align 4
  store i16 -2, ptr %p2, align 2
  ret void
}

define void @aliased(ptr %p, ptr %q) noinline {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, align 8
  store i16 7, ptr %q, align 2
  store i32 0, ptr %p4, align 4
  ret void
}

define void @read_between(ptr %p, ptr %q) noinline {
  %p2 = getelementptr i8, ptr %p, i64 2
  %p4 = getelementptr i8, ptr %p, i64 4
  store i16 5, ptr %p, align 8
  %seen = load i32, ptr %q
  store i16 6, ptr %p2, align 2
  store i32 %seen, ptr %p4, align 4
  ret void
}

define void @joined(ptr %p) noinline {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 -1, ptr %p4, align 4
  store i8 -128, ptr %p1, align 1
  store i16 -3, ptr %p2, align 2
  store i8 9, ptr %p, align 8
  ret void
}

; %kept starts late in the first round, and is alive through the back edge when %brief starts again.
define void @round_the_loop() noinline {
entry:
  %brief = alloca i64
  %kept = alloca i64
  br label %loop
loop:
  %first = phi i1 [ true, %entry ], [ false, %again ]
  call void @llvm.lifetime.start.p0(ptr %brief)
  store i64 10, ptr %brief
  call void @show(ptr %brief)
  call void @llvm.lifetime.end.p0(ptr %brief)
  br i1 %first, label %again, label %end
again:
  call void @llvm.lifetime.start.p0(ptr %kept)
  store i64 11, ptr %kept
  br label %loop
end:
  call void @show(ptr %kept)
  call void @llvm.lifetime.end.p0(ptr %kept)
  ret void
}

define i32 @main() {
  %p = alloca i64, align 8
  call void @overwritten(ptr %p, i8 66)
  call void @show(ptr %p)
  call void @aliased(ptr %p, ptr %p)
  call void @show(ptr %p)
  call void @read_between(ptr %p, ptr %p)
  call void @show(ptr %p)
  call void @joined(ptr %p)
  call void @show(ptr %p)
  call void @round_the_loop()
  ret i32 0
}
