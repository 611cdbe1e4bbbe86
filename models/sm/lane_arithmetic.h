// The lane loops of the instructions that compute or compare. For lane_loops.h.
#pragma once

#include <math.h>

#include "models/isa/gpu_operations.h"
#include "models/sm/lane_values.h"

// A loop that reads rs1, rs2 and rs3 as `a`, `b` and `c` of one type, and writes the expression to rd as another.
#define LANE_LOOP(name, result, source, expression)                                                        \
  LANE_INLINE void compute_##name(uint8_t *registers, const struct operation *operation, uint32_t lanes) { \
    uint8_t *rd = registers + operation->offset[OPERAND_RD];                                               \
    const uint8_t *rs1 = registers + operation->offset[OPERAND_RS1];                                       \
    const uint8_t *rs2 = registers + operation->offset[OPERAND_RS2];                                       \
    const uint8_t *rs3 = registers + operation->offset[OPERAND_RS3];                                       \
    const struct operation constants __attribute__((unused)) = *operation;                                 \
    EACH_LANE(lane) {                                                                                      \
      __attribute__((unused)) __typeof__(get_##source(rs1, 0)) a = get_##source(rs1, lane),                \
                                                               b = get_##source(rs2, lane),                \
                                                               c = get_##source(rs3, lane);                \
      put_##result(rd, lane, expression, lanes);                                                           \
    }                                                                                                      \
  }                                                                                                        \
  static uint32_t run_##name(uint8_t *registers, const struct operation *operation, uint32_t lanes) {      \
    if (lanes == ALL) {                                                                                    \
      compute_##name(registers, operation, ALL);                                                           \
    } else {                                                                                               \
      compute_##name(registers, operation, lanes);                                                         \
    }                                                                                                      \
    return 0;                                                                                              \
  }

#define IMMEDIATE ((uint64_t)(int64_t)constants.immediate)

#define REGISTER_LOOP(name, expression) LANE_LOOP(name, integer, integer, expression)
ISA_BASE_REGISTER_OPERATIONS(REGISTER_LOOP)
ISA_MULTIPLY_OPERATIONS(REGISTER_LOOP)
ISA_BIT_REGISTER_OPERATIONS(REGISTER_LOOP)
ISA_GPU_INTEGER_OPERATIONS(REGISTER_LOOP)

#define SINGLE_LOOP(name, expression) LANE_LOOP(name, single, single, expression)
ISA_GPU_SINGLE_OPERATIONS(SINGLE_LOOP)

#define IMMEDIATE_LOOP(name, expression) LANE_LOOP(name, integer, integer, (b = IMMEDIATE, expression))
ISA_IMMEDIATE_OPERATIONS(IMMEDIATE_LOOP)

LANE_LOOP(AUIPC, integer, integer, constants.pc + IMMEDIATE)
LANE_LOOP(link, integer, integer, constants.pc + constants.length)

// No processor divides integers in vectors, so these visit only the active lanes.
#define DIVIDE_LOOP(name, expression)                                                                 \
  static uint32_t run_##name(uint8_t *registers, const struct operation *operation, uint32_t lanes) { \
    for (; lanes; lanes &= lanes - 1) {                                                               \
      unsigned lane = (unsigned)__builtin_ctz(lanes);                                                 \
      uint64_t a = get_integer(registers + operation->offset[OPERAND_RS1], lane);                     \
      uint64_t b = get_integer(registers + operation->offset[OPERAND_RS2], lane);                     \
      put_integer(registers + operation->offset[OPERAND_RD], lane, expression, ALL);                  \
    }                                                                                                 \
    return 0;                                                                                         \
  }
ISA_DIVIDE_OPERATIONS(DIVIDE_LOOP)

#define BRANCH_LOOP(name, condition)                                                                  \
  static uint32_t run_##name(uint8_t *registers, const struct operation *operation, uint32_t lanes) { \
    const uint8_t *rs1 = registers + operation->offset[OPERAND_RS1];                                  \
    const uint8_t *rs2 = registers + operation->offset[OPERAND_RS2];                                  \
    uint64_t taken = 0;                                                                               \
    EACH_LANE(lane) {                                                                                 \
      uint64_t a = get_integer(rs1, lane), b = get_integer(rs2, lane);                                \
      taken |= lane_bit64[lane] & ((condition) ? UINT64_MAX : 0);                                     \
    }                                                                                                 \
    return (uint32_t)taken & lanes;                                                                   \
  }
ISA_BRANCH_CONDITIONS(BRANCH_LOOP)

// A number beats a NaN. Equal values can differ only as zeros do, so combining their bits picks the sign.
#define SELECT(type, wins, combine) \
  (isnan(b) || a wins b ? a : a == b ? type##_of(type##_bits_of(a) combine type##_bits_of(b)) : b)
#define CLAMP_TO_INT32(a) (uint32_t)((a) < 0x1p31f ? (a) > -0x1p31f ? (int32_t)(a) : INT32_MIN : INT32_MAX)
#define TO_INT32(a) isa_word(isnan(a) ? (uint32_t)isa_integer_of_nan(8 * sizeof(a), 32) : CLAMP_TO_INT32(a))

// X(name, type written, type read, expression)
// clang-format off
#define PRECISION_LOOPS(X, P, type, C_TYPE, sign, fused, root) \
  X(FMADD_##P,    type, type, fused(a, b, c)) \
  X(FMSUB_##P,    type, type, fused(a, b, -c)) \
  X(FNMSUB_##P,   type, type, fused(-a, b, c)) \
  X(FNMADD_##P,   type, type, fused(-a, b, -c)) \
  X(FADD_##P,     type, type, a + b) \
  X(FSUB_##P,     type, type, a - b) \
  X(FMUL_##P,     type, type, (a * b)) \
  X(FDIV_##P,     type, type, a / b) \
  X(FSQRT_##P,    type, type, root(a)) \
  X(FMIN_##P,     type, type, SELECT(type, <, |)) \
  X(FMAX_##P,     type, type, SELECT(type, >, &)) \
  X(FSGNJ_##P,    type##_bits, type##_bits, (a & ~(sign)) | (b & (sign))) \
  X(FSGNJN_##P,   type##_bits, type##_bits, (a & ~(sign)) | (~b & (sign))) \
  X(FSGNJX_##P,   type##_bits, type##_bits, a ^ (b & (sign))) \
  X(FEQ_##P,      integer, type, a == b) \
  X(FLT_##P,      integer, type, a < b) \
  X(FLE_##P,      integer, type, a <= b) \
  X(FCVT_W_##P,   integer, type, TO_INT32(a)) \
  X(FCVT_##P##_W,  type, integer, (C_TYPE)(int32_t)a) \
  X(FCVT_##P##_WU, type, integer, (C_TYPE)(uint32_t)a)

#define FLOAT_LOOPS(X) \
  PRECISION_LOOPS(X, S, single, float, UINT32_C(1) << 31, fmaf, sqrtf) \
  PRECISION_LOOPS(X, D, double, double, UINT64_C(1) << 63, fma, sqrt) \
  X(FCVT_S_D, single, double, (float)a) \
  X(FCVT_D_S, double, single, (double)a) \
  X(FMV_X_W,  integer, single_bits, isa_word(a)) \
  X(FMV_W_X,  single_bits, integer, (uint32_t)a) \
  X(FMV_X_D,  integer, double_bits, a) \
  X(FMV_D_X,  double_bits, integer, a)
// clang-format on
FLOAT_LOOPS(LANE_LOOP)
