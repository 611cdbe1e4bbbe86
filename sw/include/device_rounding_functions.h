// Arithmetic and conversions that name their rounding: to nearest (_rn), towards zero (_rz), up (_ru) or down (_rd).
// Each is one instruction, and is never fused with another. Also the casts that keep a value's bits.
#pragma once

#include "host_defines.h"

#ifdef __CUDACC__
#define GPUVP_DEVICE static __device__ __forceinline__

GPUVP_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
GPUVP_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
GPUVP_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
GPUVP_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
GPUVP_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
GPUVP_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
GPUVP_DEVICE int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
GPUVP_DEVICE int __double2loint(double x) { return (int)__double_as_longlong(x); }
GPUVP_DEVICE double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, (unsigned long)high << 32 | (unsigned)low);
}

// device_half_functions.h uses this too.
#define GPUVP_EACH_ROUNDING(X, name, ...) \
  X(name##_rn, "rne", __VA_ARGS__)        \
  X(name##_rz, "rtz", __VA_ARGS__)        \
  X(name##_ru, "rup", __VA_ARGS__)        \
  X(name##_rd, "rdn", __VA_ARGS__)

// The files are "r" for an integer and "f" for a float.
#define GPUVP_ROUNDED_UNARY(name, mode, mnemonic, To, to_file, From, from_file) \
  GPUVP_DEVICE To name(From x) {                                                \
    To result;                                                                  \
    asm(mnemonic " %0, %1, " mode : "=" to_file(result) : from_file(x));        \
    return result;                                                              \
  }

#define GPUVP_ROUNDED_BINARY(name, mode, mnemonic, T)              \
  GPUVP_DEVICE T name(T x, T y) {                                  \
    asm(mnemonic " %0, %1, %2, " mode : "=f"(x) : "f"(x), "f"(y)); \
    return x;                                                      \
  }
#define GPUVP_ROUNDED_FUSED(name, mode, mnemonic, T)                           \
  GPUVP_DEVICE T name(T x, T y, T z) {                                         \
    asm(mnemonic " %0, %1, %2, %3, " mode : "=f"(x) : "f"(x), "f"(y), "f"(z)); \
    return x;                                                                  \
  }
#define GPUVP_RECIPROCAL(name, mode, T, divide)                     \
  GPUVP_DEVICE T name(T x) {                                        \
    asm(divide " %0, %1, %2, " mode : "=f"(x) : "f"((T)1), "f"(x)); \
    return x;                                                       \
  }
#define GPUVP_CONVERSION(name, ...) GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_UNARY, name, __VA_ARGS__)

#define GPUVP_PRECISION(T, prefix, fused, P)                                   \
  GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_BINARY, prefix##add, "fadd." P, T)         \
  GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_BINARY, prefix##sub, "fsub." P, T)         \
  GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_BINARY, prefix##mul, "fmul." P, T)         \
  GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_BINARY, prefix##div, "fdiv." P, T)         \
  GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_FUSED, fused, "fmadd." P, T)               \
  GPUVP_EACH_ROUNDING(GPUVP_RECIPROCAL, prefix##rcp, T, "fdiv." P)             \
  GPUVP_CONVERSION(prefix##sqrt, "fsqrt." P, T, "f", T, "f")                   \
  GPUVP_CONVERSION(__##T##2int, "fcvt.w." P, int, "r", T, "f")                 \
  GPUVP_CONVERSION(__##T##2uint, "fcvt.wu." P, unsigned, "r", T, "f")          \
  GPUVP_CONVERSION(__##T##2ll, "fcvt.l." P, long long, "r", T, "f")            \
  GPUVP_CONVERSION(__##T##2ull, "fcvt.lu." P, unsigned long long, "r", T, "f") \
  GPUVP_CONVERSION(__ll2##T, "fcvt." P ".l", T, "f", long long, "r")           \
  GPUVP_CONVERSION(__ull2##T, "fcvt." P ".lu", T, "f", unsigned long long, "r")
GPUVP_PRECISION(float, __f, __fmaf, "s")
GPUVP_PRECISION(double, __d, __fma, "d")
GPUVP_EACH_ROUNDING(GPUVP_ROUNDED_FUSED, __fmaf_ieee, "fmadd.s", float)
GPUVP_CONVERSION(__int2float, "fcvt.s.w", float, "f", int, "r")
GPUVP_CONVERSION(__uint2float, "fcvt.s.wu", float, "f", unsigned, "r")
GPUVP_CONVERSION(__double2float, "fcvt.s.d", float, "f", double, "f")
GPUVP_DEVICE double __int2double_rn(int x) { return x; }
GPUVP_DEVICE double __uint2double_rn(unsigned x) { return x; }
GPUVP_DEVICE float __frsqrt_rn(float x) { return (float)(1 / __builtin_sqrt(x)); }

#undef GPUVP_PRECISION
#undef GPUVP_CONVERSION
#undef GPUVP_RECIPROCAL
#undef GPUVP_ROUNDED_FUSED
#undef GPUVP_ROUNDED_BINARY
#undef GPUVP_ROUNDED_UNARY
#undef GPUVP_DEVICE
#endif
