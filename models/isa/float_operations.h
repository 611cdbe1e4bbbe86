// The F and D instructions that compute, as X(NAME, expression). An expression reads the registers `uint64_t a, b, c`
// and `struct float_environment environment`, and gives what rd receives.
#pragma once

#include "models/isa/native_float.h"

// Each precision's format, sign bit, and way into and out of a register.
#define FORMAT_S BINARY32
#define FORMAT_D BINARY64
#define SIGN_S (UINT64_C(1) << 31)
#define SIGN_D (UINT64_C(1) << 63)
#define IN_S(value) isa_unbox(value)
#define IN_D(value) (value)
#define OUT_S(bits) isa_box(bits)
#define OUT_D(bits) (bits)

#define FLOAT_FUSED(P, negate_product, negate_addend)                                                           \
  OUT_##P(native_multiply_add(FORMAT_##P, IN_##P(a) ^ (negate_product), IN_##P(b), IN_##P(c) ^ (negate_addend), \
                              environment))
#define FLOAT_WITH_SIGN(P, sign) OUT_##P((IN_##P(a) & ~SIGN_##P) | (SIGN_##P & (sign)))
#define FLOAT_ORDER(P, quiet) native_compare(FORMAT_##P, IN_##P(a), IN_##P(b), quiet, environment.flags)

// clang-format off
#define ISA_PRECISION_OPERATIONS(X, P) \
  X(FMADD_##P,     FLOAT_FUSED(P, 0, 0)) \
  X(FMSUB_##P,     FLOAT_FUSED(P, 0, SIGN_##P)) \
  X(FNMSUB_##P,    FLOAT_FUSED(P, SIGN_##P, 0)) \
  X(FNMADD_##P,    FLOAT_FUSED(P, SIGN_##P, SIGN_##P)) \
  X(FADD_##P,      OUT_##P(native_add(FORMAT_##P, IN_##P(a), IN_##P(b), environment))) \
  X(FSUB_##P,      OUT_##P(native_add(FORMAT_##P, IN_##P(a), IN_##P(b) ^ SIGN_##P, environment))) \
  X(FMUL_##P,      OUT_##P(native_multiply(FORMAT_##P, IN_##P(a), IN_##P(b), environment))) \
  X(FDIV_##P,      OUT_##P(native_divide(FORMAT_##P, IN_##P(a), IN_##P(b), environment))) \
  X(FSQRT_##P,     OUT_##P(native_square_root(FORMAT_##P, IN_##P(a), environment))) \
  X(FSGNJ_##P,     FLOAT_WITH_SIGN(P, IN_##P(b))) \
  X(FSGNJN_##P,    FLOAT_WITH_SIGN(P, ~IN_##P(b))) \
  X(FSGNJX_##P,    FLOAT_WITH_SIGN(P, IN_##P(a) ^ IN_##P(b))) \
  X(FMIN_##P,      OUT_##P(soft_select(FORMAT_##P, IN_##P(a), IN_##P(b), FLOAT_LESS, environment.flags))) \
  X(FMAX_##P,      OUT_##P(soft_select(FORMAT_##P, IN_##P(a), IN_##P(b), FLOAT_GREATER, environment.flags))) \
  X(FEQ_##P,       (uint64_t)(FLOAT_ORDER(P, true) == FLOAT_EQUAL)) \
  X(FLT_##P,       (uint64_t)(FLOAT_ORDER(P, false) == FLOAT_LESS)) \
  X(FLE_##P,       (uint64_t)(FLOAT_ORDER(P, false) <= FLOAT_EQUAL)) \
  X(FCLASS_##P,    soft_classify(FORMAT_##P, IN_##P(a))) \
  X(FCVT_W_##P,    native_to_integer(SIGNED(32), FORMAT_##P, IN_##P(a), environment)) \
  X(FCVT_WU_##P,   native_to_integer(UNSIGNED(32), FORMAT_##P, IN_##P(a), environment)) \
  X(FCVT_L_##P,    native_to_integer(SIGNED(64), FORMAT_##P, IN_##P(a), environment)) \
  X(FCVT_LU_##P,   native_to_integer(UNSIGNED(64), FORMAT_##P, IN_##P(a), environment)) \
  X(FCVT_##P##_W,  OUT_##P(native_from_integer(FORMAT_##P, true, isa_word(a), environment))) \
  X(FCVT_##P##_WU, OUT_##P(native_from_integer(FORMAT_##P, false, isa_unsigned_word(a), environment))) \
  X(FCVT_##P##_L,  OUT_##P(native_from_integer(FORMAT_##P, true, a, environment))) \
  X(FCVT_##P##_LU, OUT_##P(native_from_integer(FORMAT_##P, false, a, environment)))

#define ISA_FLOAT_OPERATIONS(X) \
  ISA_PRECISION_OPERATIONS(X, S) \
  ISA_PRECISION_OPERATIONS(X, D) \
  X(FCVT_S_D, isa_box(native_convert(BINARY32, BINARY64, a, environment))) \
  X(FCVT_D_S, native_convert(BINARY64, BINARY32, isa_unbox(a), environment)) \
  X(FMV_X_W,  isa_word(a)) \
  X(FMV_W_X,  isa_box(a)) \
  X(FMV_X_D,  a) \
  X(FMV_D_X,  a)
// clang-format on
