// A test for one set bit, or for at most one, needs no count of them.
#include <stdio.h>

#define TESTS(name, type)                                                                                       \
    __attribute__((noinline)) int name##_one(type x) { return __builtin_popcountll(x) == 1; }                   \
    __attribute__((noinline)) int name##_not_one(type x) { return __builtin_popcountll(x) != 1; }               \
    __attribute__((noinline)) int name##_few(type x) { return (type)(x & (type)(x - 1)) == 0; }                 \
    __attribute__((noinline)) int name##_several(type x) { return (type)(x & (type)(x - 1)) != 0; }             \
    __attribute__((noinline)) int name##_two(type x) { return __builtin_popcountll(x) == 2; }                   \
    static void name(type x) {                                                                                  \
        printf("%d%d%d%d%d ", name##_one(x), name##_not_one(x), name##_few(x), name##_several(x), name##_two(x)); \
    }

TESTS(byte, unsigned char)
TESTS(half, unsigned short)
TESTS(word, unsigned)
TESTS(whole, unsigned long long)
TESTS(pair, unsigned __int128)

int main(void) {
    for (int bit = 0; bit < 128; bit++)
        for (int step = -1; step < 3; step++) {
            unsigned __int128 x = ((unsigned __int128)1 << bit) + step;
            byte(x), half(x), word(x), whole(x), pair(x), puts("");
        }
}
