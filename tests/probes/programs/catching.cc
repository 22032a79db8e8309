// Clauses in order, filters, rethrowing, values that live into a landing pad, and a frame that grows.
// CHECK: each 'run $target -std=c++14 | is "base 3 text any unexpected 9 again 55 2.5 sum 36 local 4"'
// CHECK: each 'run $target -std=c++14 -O0 -g | is "base 3 text any unexpected 9 again 55 2.5 sum 36 local 4"'
// CHECK: each 'flags="--allocator regalloc2" run $target -std=c++14 | is "base 3 text any unexpected 9 again 55 2.5 sum 36 local 4"'
// CHECK: run x86-64 -std=c++14 -fcf-protection -fstack-protector-all | is "base 3 text any unexpected 9 again 55 2.5 sum 36 local 4"
// CHECK: run aarch64 -std=c++14 -mbranch-protection=standard | is "base 3 text any unexpected 9 again 55 2.5 sum 36 local 4"
// CHECK: ir x86-64 -std=c++14 | $glair opt - -o - | $glair compile - -o a.s && g++ a.s && ./a.out | is "base 3 text any unexpected 9 again 55 2.5 sum 36 local 4"
// CHECK: asm x86-64 -std=c++14 -Dmain=start >a.s && g++ -shared -Wl,-z,text a.s -o liba.so && echo 'int start(); int main() { start(); }' | g++ -xc++ - -L. -la && LD_LIBRARY_PATH=. ./a.out | has '^local 4'
#include <cstdio>
#include <exception>
#define KEPT __attribute__((noinline))
struct Base { int code; };
struct Derived : Base { Derived() : Base{3} {} };
namespace { struct Local { int code; }; }
volatile int one = 1;

KEPT int fail(int kind) {
  if (kind == 0) throw Derived();
  if (kind == 1) throw "text";
  if (kind == 2) throw 2.5;
  if (kind == 3) throw Local{4};
  return kind;
}
KEPT void promise() throw(int, Base) { fail(2 * one); }

KEPT void many(long a, double x) {
  long b = a * 2, c = a * 3 * one, d = a * 4 * one, e = a * 5 * one, f = a * 6 * one, g = a * 7 * one, h = a * 8 * one;
  long i = a * 9 * one, j = a * 10 * one;
  try {
    try { x += fail(4 * one) - 4; fail(one); } catch (...) { std::puts("again"); throw; }
  } catch (const char *) {
    std::printf("%ld %g\n", a + b + c + d + e + f + g + h + i + j, x);
  }
}

KEPT int grows(int count) {
  int sum = 0;
  for (int index = 1; index <= count; index++) {
    volatile int *list = (int *)__builtin_alloca(index * 64);
    list[index] = index;
    try { sum += fail(index) * 0 + index; } catch (...) { sum += list[index]; }
  }
  return sum;
}

int main() {
  for (int kind = 0; kind < 3; kind++) {
    try { fail(kind * one); }
    catch (int) { std::puts("int"); }
    catch (const Base &base) { std::printf("base %d\n", base.code); }
    catch (const char *text) { std::puts(text); }
    catch (...) { std::puts("any"); }
  }
  std::set_unexpected([] { throw 9; });
  try { promise(); } catch (int code) { std::printf("unexpected %d\n", code); }
  many(one, 2.5 * one);
  std::printf("sum %d\n", grows(8 * one));
  try { fail(3 * one); } catch (Local local) { std::printf("local %d\n", local.code); }
  return 0;
}
