; A poison byte does not spoil its neighbours, neither in a copy nor because a wider load has read it.
@format = private constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i32 %x) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %x)
  ret void
}

define void @copy(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}

define i8 @read_twice(ptr %p, ptr %sink) {
  %whole = load i32, ptr %p
  %lanes = load <4 x i8>, ptr %p
  store i32 %whole, ptr %sink
  %first = extractelement <4 x i8> %lanes, i32 0
  ret i8 %first
}

define i32 @main() {
  %from = alloca i32
  %to = alloca i32
  store <4 x i8> <i8 7, i8 poison, i8 1, i8 2>, ptr %from
  call void @copy(ptr %to, ptr %from)
  %first = call i8 @read_twice(ptr %to, ptr %from)
  %wide = zext i8 %first to i32
  call void @show(i32 %wide)
  ret i32 0
}
