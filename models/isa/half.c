#include "models/isa/half.h"

#include "models/isa/soft_float.h"

enum { SIGN = 0x8000, SIZE = 0x7fff, HALF_INFINITY = 0x7c00, HALF_ONE = 0x3c00 };

uint16_t isa_half_of_double(double value) {
  if (isnan(value)) return FLOAT16_NAN;
  uint64_t sign = isa_bits_of_double(value) >> 48 & SIGN, bits = isa_bits_of_double(fabs(value));
  if (fabs(value) >= 0x1p16) return (uint16_t)(sign | HALF_INFINITY);
  if (fabs(value) < 0x1p-14) return (uint16_t)(sign | isa_bits_of_double(fabs(value) * 0x1p24 + ISA_ROUNDER));
  bits += (UINT64_C(1) << 41) - 1 + (bits >> 42 & 1);
  return (uint16_t)(sign | ((bits >> 42) - ((1023 - 15) << 10)));
}

static bool is_nan(uint64_t half) { return (half & SIZE) > HALF_INFINITY; }
static uint64_t with_own_nan(uint64_t half) { return is_nan(half) ? FLOAT16_NAN : half; }

// A double has bits enough that rounding to it first never changes the nearest half.
static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, struct float_environment environment) {
  if (environment.rounding != ROUND_NEAREST_EVEN)
    return with_own_nan(soft_multiply_add(BINARY16, a, b, c, environment));
  return isa_half_of_double(isa_double_of_half(a) * isa_double_of_half(b) + isa_double_of_half(c));
}

// The zero that leaves any sum as it was.
static uint64_t no_addend(enum isa_rounding rounding) { return rounding == ROUND_DOWN ? 0 : SIGN; }

static uint64_t to_integer(struct integer_format format, uint64_t half, struct float_environment environment) {
  return is_nan(half) ? isa_integer_of_nan(16, format.bits) : soft_to_integer(format, BINARY16, half, environment);
}

static uint64_t from_double(double value, struct float_environment environment) {
  if (environment.rounding == ROUND_NEAREST_EVEN) return isa_half_of_double(value);
  return with_own_nan(soft_convert(BINARY16, BINARY64, isa_bits_of_double(value), environment));
}

static double double_of_single(uint64_t bits) {
  float value;
  memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
  return value;
}

static uint64_t to_single(uint64_t half) {
  uint32_t bits;
  memcpy(&bits, &(float){(float)isa_double_of_half(half)}, sizeof bits);
  return is_nan(half) ? FLOAT32_CANONICAL_NAN : bits;
}

static uint64_t compute_pair(enum isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c) {
  return isa_word(isa_half_compute(opcode, a, b, c, ROUND_NEAREST_EVEN) |
                  isa_half_compute(opcode, a >> 16, b >> 16, c >> 16, ROUND_NEAREST_EVEN) << 16);
}

uint64_t isa_half_compute(enum isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c, enum isa_rounding rounding) {
  unsigned flags = 0;
  const struct float_environment environment = {rounding, &flags};
  const uint64_t x = (uint16_t)a, y = (uint16_t)b, z = (uint16_t)c;
  switch (opcode) {
  case OP_FMADD_H: return multiply_add(x, y, z, environment);
  case OP_FMSUB_H: return multiply_add(x, y, z ^ SIGN, environment);
  case OP_FNMSUB_H: return multiply_add(x ^ SIGN, y, z, environment);
  case OP_FNMADD_H: return multiply_add(x ^ SIGN, y, z ^ SIGN, environment);
  case OP_FADD_H: return multiply_add(x, HALF_ONE, y, environment);
  case OP_FSUB_H: return multiply_add(x, HALF_ONE, y ^ SIGN, environment);
  case OP_FMUL_H: return multiply_add(x, y, no_addend(rounding), environment);
  case OP_FDIV_H: return from_double(isa_double_of_half(x) / isa_double_of_half(y), environment);
  case OP_FSQRT_H: return from_double(sqrt(isa_double_of_half(x)), environment);
  case OP_FSGNJ_H: return (x & SIZE) | (y & SIGN);
  case OP_FSGNJN_H: return (x & SIZE) | (~y & SIGN);
  case OP_FSGNJX_H: return x ^ (y & SIGN);
  case OP_FMIN_H: return with_own_nan(soft_select(BINARY16, x, y, FLOAT_LESS, &flags));
  case OP_FMAX_H: return with_own_nan(soft_select(BINARY16, x, y, FLOAT_GREATER, &flags));
  case OP_FEQ_H: return isa_double_of_half(x) == isa_double_of_half(y);
  case OP_FLT_H: return isa_double_of_half(x) < isa_double_of_half(y);
  case OP_FLE_H: return isa_double_of_half(x) <= isa_double_of_half(y);
  case OP_FCLASS_H: return soft_classify(BINARY16, x);
  case OP_FCVT_W_H: return to_integer(SIGNED(32), x, environment);
  case OP_FCVT_WU_H: return to_integer(UNSIGNED(32), x, environment);
  case OP_FCVT_L_H: return to_integer(SIGNED(64), x, environment);
  case OP_FCVT_LU_H: return to_integer(UNSIGNED(64), x, environment);
  case OP_FCVT_H_W: return from_double((int32_t)a, environment);
  case OP_FCVT_H_WU: return from_double((uint32_t)a, environment);
  case OP_FCVT_H_L: return from_double((double)(int64_t)a, environment);
  case OP_FCVT_H_LU: return from_double((double)a, environment);
  case OP_FCVT_H_S: return from_double(double_of_single(a), environment);
  case OP_FCVT_H_D: return from_double(isa_double_of_bits(a), environment);
  case OP_FCVT_S_H: return to_single(x);
  case OP_FCVT_D_H: return is_nan(x) ? FLOAT64_CANONICAL_NAN : isa_bits_of_double(isa_double_of_half(x));
  case OP_FMV_X_H: return (uint64_t)(int64_t)(int16_t)x;
  case OP_FADD_H2: return compute_pair(OP_FADD_H, a, b, c);
  case OP_FSUB_H2: return compute_pair(OP_FSUB_H, a, b, c);
  case OP_FMUL_H2: return compute_pair(OP_FMUL_H, a, b, c);
  case OP_FMADD_H2: return compute_pair(OP_FMADD_H, a, b, c);
  default: return x;  // fmv.h.x
  }
}
