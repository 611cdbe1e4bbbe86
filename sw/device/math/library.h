// The mathematics that kernels use in place of the C library's: short code with few branches, in the manner and at
// about the cost of NVIDIA's. The device linker calls __gpuvp_NAME wherever a kernel calls NAME, or __gpuvp_fast_NAME
// under
// --use_fast_math. Nothing here sets errno. Polynomials with fractions for coefficients are Taylor's,
// and the others interpolate at Chebyshev's nodes.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "models/registers/kernel_abi.h"

#define INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)

#define SPECIAL(function, x)                                                                                           \
  ({                                                                                                                   \
    float result_;                                                                                                     \
    __asm__(".insn r %2, %3, 0, %0, %1, x%4"                                                                           \
            : "=f"(result_)                                                                                            \
            : "f"((float)(x)), "i"(KERNEL_OPCODE_WARP), "i"(KERNEL_GROUP_ARITHMETIC), "i"(KERNEL_SPECIAL_##function)); \
    result_;                                                                                                           \
  })

#define BIT_CAST(To, From, value) \
  ((union {                       \
    From from;                    \
    To to;                        \
  }){value})                      \
      .to

// The coefficients are an array, from the highest power to the lowest.
#define POLYNOMIAL(x, coefficients)                                                                                \
  ({                                                                                                               \
    __typeof__(+(x)) at_ = (x), sum_ = (coefficients)[0];                                                          \
    _Pragma("clang loop unroll(full)") for (unsigned i_ = 1; i_ < sizeof(coefficients) / sizeof sum_; i_++) sum_ = \
        sum_ * at_ + (coefficients)[i_];                                                                           \
    sum_;                                                                                                          \
  })

// Adding one of these rounds to a whole number, which is then in the sum's low bits.
#define SINGLE_ROUNDER 0x1.8p23f
#define DOUBLE_ROUNDER 0x1.8p52

double __gpuvp_exp(double x);
double __gpuvp_log(double x);

// An angle as whole quarter turns, and what is left within an eighth of a turn.
struct reduced_angle {
  double rest;
  uint64_t quarters;
};

// Beyond this, subtracting multiples of a rounded pi loses too much.
#define LARGE_ANGLE 65536
struct reduced_angle __gpuvp_reduce_large_angle(double x);
