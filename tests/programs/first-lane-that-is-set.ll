; The lanes before the first that is not zero are counted, and all of them if there is none.
@format = constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @first(i8 %x) noinline {
  %lanes = bitcast i8 %x to <4 x i2>
  %n = call i32 @llvm.experimental.cttz.elts.i32.v4i2(<4 x i2> %lanes, i1 false)
  ret i32 %n
}

define i32 @main() {
  %a = call i32 @first(i8 2)
  %b = call i32 @first(i8 96)
  %c = call i32 @first(i8 0)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
