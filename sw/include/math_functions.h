// The mathematical functions that CUDA adds to C's. The fast ones, such as __expf, are here as exact as the others.
#pragma once

#include "host_defines.h"

#ifdef __CUDACC__
#include "device_c_library.h"

#define GPUVP_BOTH static __host__ __device__ __forceinline__
#define GPUVP_DEVICE static __device__ __forceinline__

#define GPUVP_INTEGER_EXTREMES(minimum, maximum, Result, X, Y)                                  \
  GPUVP_BOTH Result minimum(X x, Y y) { return (Result)x < (Result)y ? (Result)x : (Result)y; } \
  GPUVP_BOTH Result maximum(X x, Y y) { return (Result)x > (Result)y ? (Result)x : (Result)y; }
#define GPUVP_EXTREMES_OF_WIDTH(T)                                     \
  GPUVP_INTEGER_EXTREMES(min, max, T, T, T)                            \
  GPUVP_INTEGER_EXTREMES(min, max, unsigned T, unsigned T, unsigned T) \
  GPUVP_INTEGER_EXTREMES(min, max, unsigned T, unsigned T, T)          \
  GPUVP_INTEGER_EXTREMES(min, max, unsigned T, T, unsigned T)
GPUVP_EXTREMES_OF_WIDTH(int)
GPUVP_EXTREMES_OF_WIDTH(long)
GPUVP_EXTREMES_OF_WIDTH(long long)
GPUVP_INTEGER_EXTREMES(umin, umax, unsigned, unsigned, unsigned)
GPUVP_INTEGER_EXTREMES(llmin, llmax, long long, long long, long long)
GPUVP_INTEGER_EXTREMES(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
#undef GPUVP_EXTREMES_OF_WIDTH
#undef GPUVP_INTEGER_EXTREMES

#define GPUVP_REAL_EXTREMES(Result, X, Y)                                \
  GPUVP_BOTH Result min(X x, Y y) { return fmin((Result)x, (Result)y); } \
  GPUVP_BOTH Result max(X x, Y y) { return fmax((Result)x, (Result)y); }
GPUVP_REAL_EXTREMES(float, float, float)
GPUVP_REAL_EXTREMES(double, double, double)
GPUVP_REAL_EXTREMES(double, float, double)
GPUVP_REAL_EXTREMES(double, double, float)
#undef GPUVP_REAL_EXTREMES

GPUVP_BOTH double rsqrt(double x) { return 1 / sqrt(x); }
GPUVP_BOTH double rcbrt(double x) { return 1 / cbrt(x); }
GPUVP_BOTH double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }

// The angle is reduced before it is multiplied by pi, so whole and half turns are exact.
GPUVP_BOTH double sinpi(double x) {
  double turn = x - 2 * rint(x / 2);
  return sin(M_PI * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
GPUVP_BOTH double cospi(double x) {
  double turn = fabs(x - 2 * rint(x / 2));
  return turn < 0.25 ? cos(M_PI * turn) : sin(M_PI * (0.5 - turn));
}
GPUVP_BOTH void sincospi(double x, double *sine, double *cosine) { *sine = sinpi(x), *cosine = cospi(x); }

GPUVP_BOTH float rsqrtf(float x) { return 1 / sqrtf(x); }
GPUVP_BOTH float rcbrtf(float x) { return 1 / cbrtf(x); }
GPUVP_BOTH float normcdff(float x) { return (float)normcdf((double)x); }
GPUVP_BOTH float sinpif(float x) { return (float)sinpi((double)x); }
GPUVP_BOTH float cospif(float x) { return (float)cospi((double)x); }
GPUVP_BOTH void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }
GPUVP_BOTH float rsqrt(float x) { return rsqrtf(x); }
GPUVP_BOTH void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

GPUVP_DEVICE float fdividef(float x, float y) { return x / y; }
GPUVP_DEVICE float __fdividef(float x, float y) { return x / y; }
GPUVP_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
GPUVP_DEVICE float __frcp_rn(float x) { return 1 / x; }
GPUVP_DEVICE float __fsqrt_rn(float x) { return sqrtf(x); }
GPUVP_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
GPUVP_DEVICE double __drcp_rn(double x) { return 1 / x; }
GPUVP_DEVICE double __dsqrt_rn(double x) { return sqrt(x); }
GPUVP_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

// Programs call these to keep a product and a sum from being fused.
#define GPUVP_UNFUSED(name, operation)                                                                            \
  GPUVP_DEVICE float __f##name##_rn(float x, float y) { _Pragma("clang fp contract(off)") return x operation y; } \
  GPUVP_DEVICE double __d##name##_rn(double x, double y) { _Pragma("clang fp contract(off)") return x operation y; }
GPUVP_UNFUSED(add, +)
GPUVP_UNFUSED(sub, -)
GPUVP_UNFUSED(mul, *)
GPUVP_UNFUSED(div, /)
#undef GPUVP_UNFUSED

// The C library declares these names for its own use, and does not define them.
#define __cosf cosf
#define __exp10f exp10f
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf

#undef GPUVP_DEVICE
#undef GPUVP_BOTH
#endif
