// Single precision.
#include "sw/device/math/library.h"

#define LN2 0x1.62e43p-1f
#define LN2_REST (-0x1.05c61p-29f)
#define LOG10_2 0x1.344136p-2f
#define LOG10_2_REST (-0x1.ec10cp-27f)
#define LOG2_E ((float)M_LOG2E)
#define LOG2_10 ((float)(M_LN10 / M_LN2))

INLINE uint32_t bits_of(float x) { return BIT_CAST(uint32_t, float, x); }
INLINE float single_of(uint32_t bits) { return BIT_CAST(float, uint32_t, bits); }

// `correction` is near 1 unless the power is 0 or infinite, when it may be anything.
INLINE float corrected_exp2(float power, float correction) {
  return SPECIAL(EXP2, power) * fminf(fmaxf(correction, 0.5f), 2);
}

float __gpuvp_exp2f(float x) { return SPECIAL(EXP2, x); }

float __gpuvp_expf(float x) {
  float power = x * LOG2_E;
  return corrected_exp2(power, 1 + fmaf(power, -LN2_REST, fmaf(power, -LN2, x)));
}

float __gpuvp_exp10f(float x) {
  float power = x * LOG2_10;
  return corrected_exp2(power, fmaf(fmaf(power, -LOG10_2_REST, fmaf(power, -LOG10_2, x)), (float)M_LN10, 1));
}

float __gpuvp_tanhf(float x) {
  float twice = 2 * fminf(fabsf(x), 10), rounded = fmaf(twice, LOG2_E, SINGLE_ROUNDER), n = rounded - SINGLE_ROUNDER;
  float r = fmaf(n, -LN2_REST, fmaf(n, -LN2, twice)), scale = single_of((bits_of(rounded) + 127) << 23);
  float series = 1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)))));
  float less_one = fmaf(fmaf(r * r, series, r), scale, scale - 1);  // e^2x - 1
  return RARELY(isnan(x)) ? x : copysignf(less_one / (less_one + 2), x);
}

INLINE bool is_positive_and_normal(float x) { return bits_of(x) - 0x00800000 < 0x7f000000; }

// The natural logarithm of x's fraction, which is taken between the roots of a half and of two.
INLINE float log_of_fraction(float x, float *exponent) {
  int32_t whole = (int32_t)((bits_of(x) - 0x3f3504f3) & 0xff800000);
  *exponent = (float)(whole >> 23);
  float f = single_of(bits_of(x) - (uint32_t)whole) - 1, s = f * SPECIAL(RECIPROCAL, 2 + f), z = s * s;
  float series = z * (2.f / 3 + z * (2.f / 5 + z * (2.f / 7 + z * (2.f / 9))));
  return fmaf(s, series - f, f);  // 2 artanh(s), since 2 s = f - s f
}

float __gpuvp_logf(float x) {
  if (RARELY(!is_positive_and_normal(x))) return SPECIAL(LOG2, x) * LN2;
  float exponent, fraction = log_of_fraction(x, &exponent);
  return fmaf(exponent, LN2, fmaf(exponent, LN2_REST, fraction));
}

float __gpuvp_log2f(float x) {
  if (RARELY(!is_positive_and_normal(x))) return SPECIAL(LOG2, x);
  float exponent, fraction = log_of_fraction(x, &exponent);
  return fmaf(fraction, LOG2_E, exponent);
}

float __gpuvp_log10f(float x) {
  if (RARELY(!is_positive_and_normal(x))) return SPECIAL(LOG2, x) * LOG10_2;
  float exponent, fraction = log_of_fraction(x, &exponent);
  return fmaf(exponent, LOG10_2, fmaf(exponent, LOG10_2_REST, fraction * (float)M_LOG10E));
}

float __gpuvp_powf(float x, float y) {
  float size = fabsf(x), result = (float)__gpuvp_exp(y * __gpuvp_log(size));
  if (RARELY(size == 1 || y == 0)) result = 1;
  if (!signbit(x)) return result;
  if (rintf(y) != y) return size == 0 || isinf(x) ? result : NAN;
  return 2 * rintf(y / 2) != y ? -result : result;
}

struct angle {
  float sine, cosine;  // of the rest
  uint32_t quarters;
};

INLINE struct angle reduce(float x) {
  float rounded = fmaf(x, (float)M_2_PI, SINGLE_ROUNDER), n = rounded - SINGLE_ROUNDER;
  float r = fmaf(n, 0x1.ee59dap-50f, fmaf(n, 0x1.777a5cp-25f, fmaf(n, -0x1.921fb6p0f, x)));
  uint32_t quarters = bits_of(rounded);
  if (RARELY(fabsf(x) > LARGE_ANGLE)) {
    struct reduced_angle large = __gpuvp_reduce_large_angle(x);
    r = (float)large.rest, quarters = (uint32_t)large.quarters;
  }
  float z = r * r;
  float sine = fmaf(r * z, -1.f / 6 + z * (1.f / 120 + z * (-1.f / 5040 + z * (1.f / 362880))), r);
  float cosine = 1 + z * (-0.5f + z * (1.f / 24 + z * (-1.f / 720 + z * (1.f / 40320 + z * (-1.f / 3628800)))));
  return (struct angle){x == 0 ? x : sine, cosine, quarters};
}

INLINE float sine_after(struct angle angle, uint32_t more_quarters) {
  uint32_t quarters = angle.quarters + more_quarters;
  return single_of(bits_of(quarters & 1 ? angle.cosine : angle.sine) ^ (quarters & 2) << 30);
}

float __gpuvp_sinf(float x) { return sine_after(reduce(x), 0); }
float __gpuvp_cosf(float x) { return sine_after(reduce(x), 1); }

void __gpuvp_sincosf(float x, float *sine, float *cosine) {
  struct angle angle = reduce(x);
  *sine = sine_after(angle, 0), *cosine = sine_after(angle, 1);
}

float __gpuvp_tanf(float x) {
  struct angle angle = reduce(x);
  return sine_after(angle, 0) / sine_after(angle, 1);
}

// The angle of a point in the first quadrant, given the lesser of its coordinates over the greater.
INLINE float angle_of(float ratio, bool is_steep) {
  // The first is nudged to make atanf(1) exact, since programs get pi that way.
  static const float SERIES[] = {0.00152675353f, -0.00937733985f, 0.0268745627f, -0.0496937074f, 0.0708609074f,
                                 -0.0895514786f, 0.110938855f,    -0.142846853f, 0.199999809f,   -0.333333343f};
  float z = ratio * ratio, angle = fmaf(ratio * z, POLYNOMIAL(z, SERIES), ratio);
  return is_steep ? (float)M_PI_2 - angle : angle;
}

float __gpuvp_atanf(float x) {
  float size = fabsf(x);
  return copysignf(angle_of(size > 1 ? SPECIAL(RECIPROCAL, size) : size, size > 1), x);
}

float __gpuvp_atan2f(float y, float x) {
  float least = fminf(fabsf(x), fabsf(y)), most = fmaxf(fabsf(x), fabsf(y));
  float angle = angle_of(RARELY(least == most) ? (most == 0 ? 0.f : 1.f) : least / most, fabsf(y) > fabsf(x));
  return RARELY(isnan(x) || isnan(y)) ? NAN : copysignf(signbit(x) ? (float)M_PI - angle : angle, y);
}

float __gpuvp_erff(float x) {
  static const float NEAR[] = {7.87587505e-05f, -0.000801686428f, 0.00518908742f, -0.026854212f,
                               0.112835947f,    -0.376126267f,    0.128379166f};
  static const float LOG2_OF_TAIL[] = {2.36191023e-06f, -4.7552428e-05f, 0.000462008034f, -0.0029637298f, 0.0145392037f,
                                       -0.0599811144f,  -1.21634303f,    -3.80722561f,    -2.66841669f};
  if (!(fabsf(x) >= 1)) return fmaf(x, POLYNOMIAL(x * x, NEAR), x);
  return copysignf(1 - SPECIAL(EXP2, POLYNOMIAL(fminf(fabsf(x), 4) - 1, LOG2_OF_TAIL)), x);
}

// As the intrinsics of sw/include/math_functions.h.
float __gpuvp_fast_fdivf(float x, float y) { return x * SPECIAL(RECIPROCAL, y); }
float __gpuvp_fast_sqrtf(float x) { return SPECIAL(ROOT, x); }
float __gpuvp_fast_expf(float x) { return SPECIAL(EXP2, x * LOG2_E); }
float __gpuvp_fast_exp10f(float x) { return SPECIAL(EXP2, x * LOG2_10); }
float __gpuvp_fast_log2f(float x) { return SPECIAL(LOG2, x); }
float __gpuvp_fast_logf(float x) { return SPECIAL(LOG2, x) * LN2; }
float __gpuvp_fast_log10f(float x) { return SPECIAL(LOG2, x) * LOG10_2; }
float __gpuvp_fast_powf(float x, float y) { return SPECIAL(EXP2, y * __gpuvp_fast_log2f(x)); }
float __gpuvp_fast_sinf(float x) { return SPECIAL(SINE, x); }
float __gpuvp_fast_cosf(float x) { return SPECIAL(COSINE, x); }
float __gpuvp_fast_tanf(float x) { return __gpuvp_fast_fdivf(__gpuvp_fast_sinf(x), __gpuvp_fast_cosf(x)); }
