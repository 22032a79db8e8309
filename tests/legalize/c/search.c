// clang vectorizes loops that end early, and asks which lane ended them.
#include <stdio.h>

int numbers[64];
unsigned char bytes[256];

__attribute__((noinline)) int find(int wanted) {
    for (int i = 0; i < 64; i++)
        if (numbers[i] == wanted) return i;
    return -1;
}

__attribute__((noinline)) int first_above(unsigned char limit) {
    for (int i = 0; i < 256; i++)
        if (bytes[i] > limit) return i;
    return -1;
}

int main(void) {
    for (int i = 0; i < 256; i++) numbers[i % 64] = i * 7 % 23, bytes[i] = i / 3;
    for (int i = 0; i < 90; i++) printf("%d %d\n", find(i), first_above(i));
}
