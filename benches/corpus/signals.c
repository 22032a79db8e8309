// Loops over sound and pictures, of the kinds that clang vectorizes. Every float here is a small whole number, so the
// result does not depend on the order of sums or on fused products.
#include <stdint.h>
#include <stdio.h>

#define KERNEL __attribute__((noinline))

enum { SAMPLES = 4096, TAPS = 32, WIDTH = 128, HEIGHT = 64, PIXELS = WIDTH * HEIGHT, SIDE = 48, ROUNDS = 400 };

KERNEL void filter(int16_t *restrict out, const int16_t *in, const int16_t *taps, int count, int length) {
  for (int at = 0; at + length <= count; at++) {
    int32_t sum = 0;
    for (int tap = 0; tap < length; tap++) sum += in[at + tap] * taps[tap];
    out[at] = sum >> 12;
  }
}

KERNEL void mix(int16_t *restrict out, const int16_t *left, const int16_t *right, int count) {
  for (int at = 0; at < count; at++) {
    int32_t sum = left[at] + right[at];
    out[at] = sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum;
  }
}

KERNEL int32_t peak(const int16_t *samples, int count) {
  int32_t most = 0;
  for (int at = 0; at < count; at++) {
    int32_t size = samples[at] < 0 ? -samples[at] : samples[at];
    most = size > most ? size : most;
  }
  return most;
}

KERNEL void grey(uint8_t *restrict out, const uint8_t *rgba, int count) {
  for (int at = 0; at < count; at++) out[at] = (77 * rgba[4 * at] + 150 * rgba[4 * at + 1] + 29 * rgba[4 * at + 2]) >> 8;
}

KERNEL void blend(uint8_t *restrict out, const uint8_t *front, const uint8_t *alpha, int count) {
  for (int at = 0; at < count; at++) out[at] = (front[at] * alpha[at] + out[at] * (255 - alpha[at])) / 255;
}

KERNEL void blur(uint8_t *restrict out, const uint8_t *in, int width, int height) {
  for (int y = 1; y + 1 < height; y++)
    for (int x = 1; x + 1 < width; x++) {
      const uint8_t *here = in + y * width + x;
      out[y * width + x] = (4 * here[0] + here[-1] + here[1] + here[-width] + here[width] + 4) >> 3;
    }
}

KERNEL uint32_t distance(const uint8_t *a, const uint8_t *b, int count) {
  uint32_t sum = 0;
  for (int at = 0; at < count; at++) sum += a[at] > b[at] ? a[at] - b[at] : b[at] - a[at];
  return sum;
}

KERNEL int brighter(const uint8_t *pixels, uint8_t limit, int count) {
  int found = 0;
  for (int at = 0; at < count; at++) found += pixels[at] > limit;
  return found;
}

KERNEL void to_floats(float *restrict out, const uint8_t *in, int count) {
  for (int at = 0; at < count; at++) out[at] = (in[at] & 15) - 8;
}

KERNEL void product(float *restrict out, const float *a, const float *b, int side) {
  for (int row = 0; row < side; row++) {
    for (int column = 0; column < side; column++) out[row * side + column] = 0;
    for (int inner = 0; inner < side; inner++)
      for (int column = 0; column < side; column++) out[row * side + column] += a[row * side + inner] * b[inner * side + column];
  }
}

KERNEL uint32_t scrambled_sum(const float *values, int count) {
  uint32_t sum = 0;
  for (int at = 0; at < count; at++) {
    uint32_t bits = (int32_t)values[at] * 0x9e3779b1u;
    sum += bits ^ bits >> 15;
  }
  return sum;
}

int main(void) {
  static int16_t sound[SAMPLES], filtered[SAMPLES], mixed[SAMPLES], taps[TAPS];
  static uint8_t rgba[4 * PIXELS], picture[PIXELS], soft[PIXELS];
  static float matrices[2 * SIDE * SIDE], result[SIDE * SIDE];
  uint32_t state = 1, checks[4] = {0};
  for (int at = 0; at < SAMPLES; at++) sound[at] = (state = state * 1664525 + 1013904223) >> 16;
  for (int at = 0; at < 4 * PIXELS; at++) rgba[at] = (state = state * 1664525 + 1013904223) >> 24;
  for (int round = 0; round < ROUNDS; round++) {
    taps[round % TAPS] += round % 23 - 9;
    filter(filtered, sound, taps, SAMPLES, TAPS - round % 3);
    mix(mixed, sound, filtered, SAMPLES - round);
    checks[0] = checks[0] * 31 + peak(filtered, SAMPLES - round) + mixed[round];
    grey(picture, rgba + round, PIXELS - round);
    blur(soft, picture, WIDTH - round % 5, HEIGHT);
    blend(soft, picture, rgba + round, PIXELS - round);
    checks[1] = checks[1] * 31 + distance(picture, soft, PIXELS - round);
    checks[2] = checks[2] * 31 + brighter(soft, round, PIXELS - round);
    to_floats(matrices, soft + round, 2 * SIDE * SIDE - round % 2);
    product(result, matrices, matrices + SIDE * SIDE, SIDE - round % 4);
    checks[3] = checks[3] * 31 + scrambled_sum(result, SIDE * SIDE - round);
  }
  printf("%u %u %u %u\n", checks[0], checks[1], checks[2], checks[3]);
}
