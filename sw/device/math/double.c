// Double precision.
#include "sw/device/math/library.h"

#define LN2 0x1.62e42fefa39efp-1
#define LN2_REST 0x1.abc9e3b39803fp-56

INLINE uint64_t bits_of(double x) { return BIT_CAST(uint64_t, double, x); }
INLINE double double_of(uint64_t bits) { return BIT_CAST(double, uint64_t, bits); }
INLINE double power_of_two(int64_t exponent) { return double_of((uint64_t)(exponent + 1023) << 52); }

double __gpuvp_exp(double x) {
  static const double SERIES[] = {
      1. / 6227020800, 1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
      1. / 720,        1. / 120,       1. / 24,       1. / 6,       1. / 2,      1,          1};
  double rounded = fma(x, M_LOG2E, DOUBLE_ROUNDER), n = rounded - DOUBLE_ROUNDER;
  double fraction = POLYNOMIAL(fma(n, -LN2_REST, fma(n, -LN2, x)), SERIES);
  if (__builtin_expect(fabs(x) < 700, true)) return double_of(bits_of(fraction) + (bits_of(rounded) << 52));
  if (!(fabs(x) < 750)) return x < 0 ? 0 : x * INFINITY;
  int32_t exponent = (int32_t)bits_of(rounded);
  return fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

double __gpuvp_log(double x) {
  static const double SERIES[] = {2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3};
  int64_t exponent = 0;
  if (RARELY(bits_of(x) - 0x0010000000000000 >= 0x7fe0000000000000)) {
    if (!(x > 0 && x < 1)) return x == 0 ? -INFINITY : x < 0 ? NAN : x;
    x *= 0x1p64, exponent = -64;
  }
  int64_t whole = (int64_t)(bits_of(x) - bits_of(M_SQRT1_2)) >> 52;
  double f = double_of(bits_of(x) - ((uint64_t)whole << 52)) - 1, s = f / (2 + f), z = s * s;
  double n = (int32_t)(exponent + whole);
  double fraction = fma(s, fma(z, POLYNOMIAL(z, SERIES), -f), f);  // 2 artanh(s), since 2 s = f - s f
  return fma(n, LN2, fma(n, LN2_REST, fraction));
}

double __gpuvp_rsqrt(double x) {
  if (RARELY(!(x > 0x1p-120 && x < 0x1p120))) return 1 / sqrt(x);
  double guess = SPECIAL(RECIPROCAL_ROOT, x), error = fma(-x, guess * guess, 1);
  return fma(guess * error, fma(error, 0.375, 0.5), guess);
}

// Payne and Hanek's way: multiply by only those bits of 1 / 2 pi that give the fraction of a turn.
struct reduced_angle __gpuvp_reduce_large_angle(double x) {
  static const uint64_t TURNS_PER_RADIAN[] = {
      0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158,
      0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, 0x3a671c09ad17df90,
      0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d,
      0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea};
  uint64_t significand = bits_of(x) << 12 >> 12 | UINT64_C(1) << 52, first_bit = (bits_of(x) << 1 >> 53) - 1075 + 64;
  const uint64_t *words = TURNS_PER_RADIAN + first_bit / 64;
  __uint128_t window[3];
  for (int i = 0; i < 3; i++) window[i] = ((__uint128_t)words[i] << 64 | words[i + 1]) << first_bit % 64 >> 64;
  __uint128_t turn = (significand * window[0] << 64) + significand * window[1] + (significand * window[2] >> 64);
  if (x < 0) turn = -turn;
  double rest = fma((double)(uint64_t)(turn << 2), 0x1p-64, (double)(int64_t)(turn >> 62));
  return (struct reduced_angle){fma(rest, 0x1p-64 * M_PI_2, x - x), (uint64_t)((turn >> 125) + 1) >> 1};
}

INLINE struct reduced_angle reduce(double x) {
  if (RARELY(fabs(x) > LARGE_ANGLE)) return __gpuvp_reduce_large_angle(x);
  double rounded = fma(x, M_2_PI, DOUBLE_ROUNDER), n = rounded - DOUBLE_ROUNDER;
  double rest = fma(n, 0x1.f1976b7ed8fbcp-110, fma(n, -0x1.1a62633145c07p-54, fma(n, -M_PI_2, x)));
  return (struct reduced_angle){rest, bits_of(rounded)};
}

INLINE double sine_after(struct reduced_angle angle, uint64_t more_quarters) {
  static const double SERIES[2][8] = {
      {1. / 355687428096000, -1. / 1307674368000, 1. / 6227020800, -1. / 39916800, 1. / 362880, -1. / 5040, 1. / 120,
       -1. / 6},
      {1. / 20922789888000, -1. / 87178291200, 1. / 479001600, -1. / 3628800, 1. / 40320, -1. / 720, 1. / 24, -1. / 2}};
  uint64_t quarters = angle.quarters + more_quarters;
  double z = angle.rest * angle.rest, first = quarters & 1 ? 1 : angle.rest;
  return double_of(bits_of(fma(z * POLYNOMIAL(z, SERIES[quarters & 1]), first, first)) ^ (quarters & 2) << 62);
}

double __gpuvp_sin(double x) { return x == 0 ? x : sine_after(reduce(x), 0); }
double __gpuvp_cos(double x) { return sine_after(reduce(x), 1); }

void __gpuvp_sincos(double x, double *sine, double *cosine) {
  struct reduced_angle angle = reduce(x);
  *sine = x == 0 ? x : sine_after(angle, 0), *cosine = sine_after(angle, 1);
}
