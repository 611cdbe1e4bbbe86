// Half precision: the types `half` and `half2`, their conversions, and their arithmetic. As in CUDA 11, host code may
// convert to and from float, and the rest is for kernels. An SM has an instruction for each sum, product and
// conversion.
#pragma once

#include "cuda_runtime.h"

#define __CUDA_FP16_TYPES_EXIST__

typedef struct __align__(2) __half_raw {
  unsigned short x;
} __half_raw;
typedef struct __align__(4) __half2_raw {
  unsigned short x, y;
} __half2_raw;

#ifdef __cplusplus
extern "C++" {

#define GPUVP_BOTH __host__ __device__ __forceinline__

// A host core has no halves, so it converts by the bits.
static GPUVP_BOTH _Float16 __gpuvp_narrow(double x) {
#ifdef __CUDA_ARCH__
  return (_Float16)x;
#else
  const double size = __builtin_fabs(x);
  const unsigned long bits = __builtin_bit_cast(unsigned long, size), sign = __builtin_signbit(x) ? 0x8000 : 0;
  const unsigned long half = size >= 0x1p16 ? 0x7c00
                             : size < 0x1p-14
                                 ? __builtin_bit_cast(unsigned long, size * 0x1p24 + 0x1p52)
                                 : ((bits + (1ul << 41) - 1 + (bits >> 42 & 1)) >> 42) - ((1023 - 15) << 10);
  return __builtin_bit_cast(_Float16, (unsigned short)(__builtin_isnan(x) ? 0x7fff : sign | half));
#endif
}

static GPUVP_BOTH float __gpuvp_widen(_Float16 x) {
#ifdef __CUDA_ARCH__
  return x;
#else
  const unsigned bits = __builtin_bit_cast(unsigned short, x), moved = (bits & 0x7fff) << 13;
  const float size = (bits & 0x7c00) == 0x7c00 ? __builtin_bit_cast(float, moved | 0x7f800000)
                                               : __builtin_bit_cast(float, moved) * 0x1p112f;
  return bits & 0x8000 ? -size : size;
#endif
}

struct __half {
  _Float16 __value;

  __half() = default;
  GPUVP_BOTH __half(_Float16 x) : __value(x) {}
  GPUVP_BOTH __half(__half_raw raw) : __value(__builtin_bit_cast(_Float16, raw.x)) {}
  GPUVP_BOTH operator __half_raw() const { return {__builtin_bit_cast(unsigned short, __value)}; }

#ifndef __CUDA_NO_HALF_CONVERSIONS__
  // Any number, but no class that could become one.
  template <class T, class = char[__is_arithmetic(T) || __is_enum(T) ? 1 : -1]>
  GPUVP_BOTH __half(T x) : __value(__gpuvp_narrow((double)x)) {}
  GPUVP_BOTH operator float() const { return __gpuvp_widen(__value); }
  GPUVP_BOTH operator float() const volatile { return __gpuvp_widen(__value); }
#endif
  // Programs exchange halves through volatile shared memory.
  template <class = void>
  GPUVP_BOTH void operator=(__half other) volatile {
    __value = other.__value;
  }
  template <class = void>
  GPUVP_BOTH __half(const volatile __half &other) : __value(other.__value) {}
};

struct __align__(4) __half2 {
  // Being a word as well keeps the two in one register.
  union {
    unsigned __word;
    struct {
      __half x, y;
    };
  };

  __half2() = default;
  GPUVP_BOTH __half2(__half low, __half high) : x(low), y(high) {}
  GPUVP_BOTH __half2(__half2_raw raw) : __word(__builtin_bit_cast(unsigned, raw)) {}
  GPUVP_BOTH operator __half2_raw() const { return __builtin_bit_cast(__half2_raw, __word); }
};

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

static GPUVP_BOTH __half __double2half(double x) { return __gpuvp_narrow(x); }
static GPUVP_BOTH __half __float2half(float x) { return __gpuvp_narrow(x); }
static GPUVP_BOTH __half __float2half_rn(float x) { return __gpuvp_narrow(x); }
static GPUVP_BOTH __half __int2half_rn(int x) { return __gpuvp_narrow(x); }
static GPUVP_BOTH float __half2float(__half x) { return __gpuvp_widen(x.__value); }
static GPUVP_BOTH short __half_as_short(__half x) { return __builtin_bit_cast(short, x.__value); }
static GPUVP_BOTH unsigned short __half_as_ushort(__half x) { return __builtin_bit_cast(unsigned short, x.__value); }
static GPUVP_BOTH __half __short_as_half(short x) { return __builtin_bit_cast(_Float16, x); }
static GPUVP_BOTH __half __ushort_as_half(unsigned short x) { return __builtin_bit_cast(_Float16, x); }

// The nearest half, or its neighbour if that lies on the wrong side. `direction` is -1, 0 for towards zero, or 1.
static GPUVP_BOTH __half __gpuvp_narrow_towards(float x, int direction) {
#ifdef __CUDA_ARCH__
  _Float16 result;
  if (direction < 0) asm("fcvt.h.s %0, %1, rdn" : "=f"(result) : "f"(x));
  if (direction == 0) asm("fcvt.h.s %0, %1, rtz" : "=f"(result) : "f"(x));
  if (direction > 0) asm("fcvt.h.s %0, %1, rup" : "=f"(result) : "f"(x));
  return result;
#else
  const __half nearest = __float2half(x);
  const float excess = __builtin_fabsf(__half2float(nearest)) - __builtin_fabsf(x);
  const bool away = direction == (x < 0 ? -1 : 1);
  return __short_as_half((short)(__half_as_short(nearest) + (away ? excess < 0 : -(excess > 0))));
#endif
}
static GPUVP_BOTH __half __float2half_rd(float x) { return __gpuvp_narrow_towards(x, -1); }
static GPUVP_BOTH __half __float2half_rz(float x) { return __gpuvp_narrow_towards(x, 0); }
static GPUVP_BOTH __half __float2half_ru(float x) { return __gpuvp_narrow_towards(x, 1); }

static GPUVP_BOTH __half2 make_half2(__half x, __half y) { return {x, y}; }
static GPUVP_BOTH __half2 __halves2half2(__half x, __half y) { return {x, y}; }
static GPUVP_BOTH __half2 __half2half2(__half x) { return {x, x}; }
static GPUVP_BOTH __half __low2half(__half2 a) { return a.x; }
static GPUVP_BOTH __half __high2half(__half2 a) { return a.y; }
static GPUVP_BOTH __half2 __low2half2(__half2 a) { return {a.x, a.x}; }
static GPUVP_BOTH __half2 __high2half2(__half2 a) { return {a.y, a.y}; }
static GPUVP_BOTH __half2 __lowhigh2highlow(__half2 a) { return {a.y, a.x}; }
static GPUVP_BOTH __half2 __lows2half2(__half2 a, __half2 b) { return {a.x, b.x}; }
static GPUVP_BOTH __half2 __highs2half2(__half2 a, __half2 b) { return {a.y, b.y}; }
static GPUVP_BOTH __half2 __floats2half2_rn(float x, float y) { return {__float2half(x), __float2half(y)}; }
static GPUVP_BOTH __half2 __float2half2_rn(float x) { return __floats2half2_rn(x, x); }
static GPUVP_BOTH __half2 __float22half2_rn(float2 a) { return __floats2half2_rn(a.x, a.y); }
static GPUVP_BOTH float __low2float(__half2 a) { return __half2float(a.x); }
static GPUVP_BOTH float __high2float(__half2 a) { return __half2float(a.y); }
static GPUVP_BOTH float2 __half22float2(__half2 a) { return {__low2float(a), __high2float(a)}; }

#undef GPUVP_BOTH

#ifdef __CUDACC__
#include "device_half_functions.h"
#endif
}
#endif
