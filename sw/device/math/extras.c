// The functions that CUDA has and C lacks. Single precision is worked out in double, so it costs more than NVIDIA's.
#include "sw/device/math/library.h"

#define SHARED_BODY static __attribute__((noinline))

// The x >= 0 with erf(x) = inside and erfc(x) = outside, by Halley's method. The smaller of the two is the exact one.
SHARED_BODY double invert_error_function(double inside, double outside, int steps) {
  if (!(outside > 0)) return outside == 0 ? INFINITY : NAN;
  double x = inside / M_2_SQRTPI;
  if (outside < 0.5) {  // Abramowitz and Stegun, 26.2.22
    double t = sqrt(2 * (M_LN2 - __gpuvp_log(outside)));
    x = (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) * M_SQRT1_2;
  }
  while (steps--) {
    double newton = (outside < 0.5 ? outside - erfc(x) : erf(x) - inside) / (M_2_SQRTPI * __gpuvp_exp(-x * x));
    x -= newton / (1 + x * newton);
  }
  return x;
}

enum { SINGLE_STEPS = 2, DOUBLE_STEPS = 3 };

INLINE double inverse_erf(double y, int steps) {
  return copysign(invert_error_function(fabs(y), 1 - fabs(y), steps), y);
}
INLINE double inverse_erfc(double y, int steps) {
  return copysign(invert_error_function(fabs(1 - y), y < 1 ? y : 2 - y, steps), 1 - y);
}

double __gpuvp_erfinv(double y) { return inverse_erf(y, DOUBLE_STEPS); }
double __gpuvp_erfcinv(double y) { return inverse_erfc(y, DOUBLE_STEPS); }
double __gpuvp_normcdfinv(double p) { return 0 - M_SQRT2 * inverse_erfc(2 * p, DOUBLE_STEPS); }
float __gpuvp_erfinvf(float y) { return (float)inverse_erf(y, SINGLE_STEPS); }
float __gpuvp_erfcinvf(float y) { return (float)inverse_erfc(y, SINGLE_STEPS); }
float __gpuvp_normcdfinvf(float p) { return (float)(0 - M_SQRT2 * inverse_erfc(2.0 * p, SINGLE_STEPS)); }

SHARED_BODY double scaled_erfc(double x) {
  if (x < -27) return INFINITY;
  double square = x * x, sum = 1;
  if (x < 25) return __gpuvp_exp(square) * erfc(x) * (1 + fma(x, x, -square));
  for (int k = 8; k > 0; k--) sum = 1 - sum * (k - 0.5) / square;
  return sum * (M_2_SQRTPI / 2) / x;
}

// Of order 0 or 1: the power series, or for a large x the asymptotic one.
SHARED_BODY double modified_bessel(double x, int order) {
  double size = fabs(x), sum = 1;
  if (size < 20) {
    for (int k = 40; k > 0; k--) sum = 1 + sum * (x * x / 4) / (k * (k + order));
    return order ? sum * x / 2 : sum;
  }
  for (int k = 30; k > 0; k--) sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
  double half = __gpuvp_exp(size / 2), result = isinf(x) ? size : half * sum / sqrt(2 * M_PI * size) * half;
  return order ? copysign(result, x) : result;
}

double __gpuvp_erfcx(double x) { return scaled_erfc(x); }
double __gpuvp_cyl_bessel_i0(double x) { return modified_bessel(x, 0); }
double __gpuvp_cyl_bessel_i1(double x) { return modified_bessel(x, 1); }
float __gpuvp_erfcxf(float x) { return (float)scaled_erfc(x); }
float __gpuvp_cyl_bessel_i0f(float x) { return (float)modified_bessel(x, 0); }
float __gpuvp_cyl_bessel_i1f(float x) { return (float)modified_bessel(x, 1); }

// Scaled by a power of two, so that no square overflows or vanishes. An infinity beats a NaN.
INLINE double length(double a, double b, double c, double d) {
  double most = fmax(fmax(fabs(a), fabs(b)), fmax(fabs(c), fabs(d)));
  if (RARELY(isinf(most))) return most;
  double scale = most > 0x1p500 ? 0x1p-600 : most < 0x1p-500 ? 0x1p600 : 1;
  a *= scale, b *= scale, c *= scale, d *= scale;
  return sqrt(a * a + b * b + c * c + d * d) / scale;
}

double __gpuvp_rhypot(double a, double b) { return 1 / length(a, b, 0, 0); }
double __gpuvp_norm3d(double a, double b, double c) { return length(a, b, c, 0); }
double __gpuvp_rnorm3d(double a, double b, double c) { return 1 / length(a, b, c, 0); }
double __gpuvp_norm4d(double a, double b, double c, double d) { return length(a, b, c, d); }
double __gpuvp_rnorm4d(double a, double b, double c, double d) { return 1 / length(a, b, c, d); }
float __gpuvp_rhypotf(float a, float b) { return (float)__gpuvp_rhypot(a, b); }
float __gpuvp_norm3df(float a, float b, float c) { return (float)__gpuvp_norm3d(a, b, c); }
float __gpuvp_rnorm3df(float a, float b, float c) { return (float)__gpuvp_rnorm3d(a, b, c); }
float __gpuvp_norm4df(float a, float b, float c, float d) { return (float)__gpuvp_norm4d(a, b, c, d); }
float __gpuvp_rnorm4df(float a, float b, float c, float d) { return (float)__gpuvp_rnorm4d(a, b, c, d); }

// The C library's would parse the tag, and for that need a process.
double __gpuvp_nan(const char *tag __attribute__((unused))) { return NAN; }
float __gpuvp_nanf(const char *tag __attribute__((unused))) { return NAN; }
