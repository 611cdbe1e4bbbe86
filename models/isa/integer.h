// What the integer instructions compute. Each list holds X(NAME, expression), where the expression is pure, is
// defined for every input, and reads `uint64_t a` (rs1) and `uint64_t b` (rs2, or the sign-extended immediate).
// Host cores expand the lists into handlers, and SMs into loops over lanes.
#pragma once

#include <stdint.h>

static inline uint64_t isa_word(uint64_t value) { return (uint64_t)(int64_t)(int32_t)value; }
static inline uint64_t isa_unsigned_word(uint64_t value) { return value & UINT32_MAX; }

// Division never traps: by zero it gives all ones and leaves the dividend, and the one overflow wraps.
static inline uint64_t isa_divide(uint64_t a, uint64_t b) {
  if (b == 0) return UINT64_MAX;
  return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
}
static inline uint64_t isa_remainder(uint64_t a, uint64_t b) {
  if (b == 0) return a;
  return b == UINT64_MAX ? 0 : (uint64_t)((int64_t)a % (int64_t)b);
}

static inline uint64_t isa_or_combine_bytes(uint64_t a) {
  const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
  return (((((a & low_bits) + low_bits) | a) & ~low_bits) >> 7) * 0xff;
}

// clang-format off
#define ISA_BASE_REGISTER_OPERATIONS(X) \
  X(ADD,    a + b) \
  X(SUB,    a - b) \
  X(SLL,    a << (b & 63)) \
  X(SLT,    (uint64_t)((int64_t)a < (int64_t)b)) \
  X(SLTU,   (uint64_t)(a < b)) \
  X(XOR,    a ^ b) \
  X(SRL,    a >> (b & 63)) \
  X(SRA,    (uint64_t)((int64_t)a >> (b & 63))) \
  X(OR,     a | b) \
  X(AND,    (a & b)) \
  X(ADDW,   isa_word(a + b)) \
  X(SUBW,   isa_word(a - b)) \
  X(SLLW,   isa_word(a << (b & 31))) \
  X(SRLW,   isa_word(isa_unsigned_word(a) >> (b & 31))) \
  X(SRAW,   isa_word((uint32_t)((int32_t)a >> (b & 31))))

#define ISA_MULTIPLY_OPERATIONS(X) \
  X(MUL,    (a * b)) \
  X(MULH,   (uint64_t)((__int128_t)(int64_t)a * (int64_t)b >> 64)) \
  X(MULHSU, (uint64_t)((__int128_t)(int64_t)a * (__int128_t)b >> 64)) \
  X(MULHU,  (uint64_t)((__uint128_t)a * b >> 64)) \
  X(MULW,   isa_word((uint32_t)((uint32_t)a * (uint32_t)b)))

#define ISA_DIVIDE_OPERATIONS(X) \
  X(DIV,    isa_divide(a, b)) \
  X(DIVU,   b ? a / b : UINT64_MAX) \
  X(REM,    isa_remainder(a, b)) \
  X(REMU,   b ? a % b : a) \
  X(DIVW,   isa_word(isa_divide(isa_word(a), isa_word(b)))) \
  X(DIVUW,  isa_word((uint32_t)b ? (uint32_t)a / (uint32_t)b : UINT32_MAX)) \
  X(REMW,   isa_word(isa_remainder(isa_word(a), isa_word(b)))) \
  X(REMUW,  isa_word((uint32_t)b ? (uint32_t)a % (uint32_t)b : a))

// Zba, Zbb and Zicond. Those with one source ignore b.
#define ISA_BIT_REGISTER_OPERATIONS(X) \
  X(ADD_UW,    isa_unsigned_word(a) + b) \
  X(SH1ADD,    (a << 1) + b) \
  X(SH2ADD,    (a << 2) + b) \
  X(SH3ADD,    (a << 3) + b) \
  X(SH1ADD_UW, (isa_unsigned_word(a) << 1) + b) \
  X(SH2ADD_UW, (isa_unsigned_word(a) << 2) + b) \
  X(SH3ADD_UW, (isa_unsigned_word(a) << 3) + b) \
  X(ANDN,      a & ~b) \
  X(ORN,       a | ~b) \
  X(XNOR,      ~(a ^ b)) \
  X(MIN,       (int64_t)a < (int64_t)b ? a : b) \
  X(MINU,      a < b ? a : b) \
  X(MAX,       (int64_t)a > (int64_t)b ? a : b) \
  X(MAXU,      a > b ? a : b) \
  X(ROL,       a << (b & 63) | a >> (-b & 63)) \
  X(ROR,       a >> (b & 63) | a << (-b & 63)) \
  X(ROLW,      isa_word(a << (b & 31) | isa_unsigned_word(a) >> (-b & 31))) \
  X(RORW,      isa_word(isa_unsigned_word(a) >> (b & 31) | a << (-b & 31))) \
  X(CLZ,       (uint64_t)(a ? __builtin_clzll(a) : 64)) \
  X(CTZ,       (uint64_t)(a ? __builtin_ctzll(a) : 64)) \
  X(CPOP,      (uint64_t)__builtin_popcountll(a)) \
  X(CLZW,      (uint64_t)((uint32_t)a ? __builtin_clz((uint32_t)a) : 32)) \
  X(CTZW,      (uint64_t)((uint32_t)a ? __builtin_ctz((uint32_t)a) : 32)) \
  X(CPOPW,     (uint64_t)__builtin_popcount((uint32_t)a)) \
  X(SEXT_B,    (uint64_t)(int64_t)(int8_t)a) \
  X(SEXT_H,    (uint64_t)(int64_t)(int16_t)a) \
  X(ZEXT_H,    a & UINT16_MAX) \
  X(ORC_B,     isa_or_combine_bytes(a)) \
  X(REV8,      __builtin_bswap64(a)) \
  X(CZERO_EQZ, b ? a : 0) \
  X(CZERO_NEZ, b ? 0 : a)

#define ISA_REGISTER_OPERATIONS(X) \
  ISA_BASE_REGISTER_OPERATIONS(X) ISA_MULTIPLY_OPERATIONS(X) ISA_DIVIDE_OPERATIONS(X) ISA_BIT_REGISTER_OPERATIONS(X)

// auipc is in no list, since it reads the PC.
#define ISA_BASE_IMMEDIATE_OPERATIONS(X) \
  X(ADDI,    isa_ADD(a, b)) \
  X(SLTI,    isa_SLT(a, b)) \
  X(SLTIU,   isa_SLTU(a, b)) \
  X(XORI,    isa_XOR(a, b)) \
  X(ORI,     isa_OR(a, b)) \
  X(ANDI,    isa_AND(a, b)) \
  X(SLLI,    isa_SLL(a, b)) \
  X(SRLI,    isa_SRL(a, b)) \
  X(SRAI,    isa_SRA(a, b)) \
  X(ADDIW,   isa_ADDW(a, b)) \
  X(SLLIW,   isa_SLLW(a, b)) \
  X(SRLIW,   isa_SRLW(a, b)) \
  X(SRAIW,   isa_SRAW(a, b)) \
  X(LUI,     ((void)a, b))

#define ISA_BIT_IMMEDIATE_OPERATIONS(X) \
  X(SLLI_UW, isa_SLL(isa_unsigned_word(a), b)) \
  X(RORI,    isa_ROR(a, b)) \
  X(RORIW,   isa_RORW(a, b))

#define ISA_IMMEDIATE_OPERATIONS(X) ISA_BASE_IMMEDIATE_OPERATIONS(X) ISA_BIT_IMMEDIATE_OPERATIONS(X)

// Whether the branch is taken.
#define ISA_BRANCH_CONDITIONS(X) \
  X(BEQ,  a == b) \
  X(BNE,  a != b) \
  X(BLT,  (int64_t)a < (int64_t)b) \
  X(BGE,  (int64_t)a >= (int64_t)b) \
  X(BLTU, a < b) \
  X(BGEU, a >= b)
// clang-format on

// Each register operation is also a function: isa_ADD(a, b).
#define ISA_FUNCTION(name, expression)                        \
  static inline uint64_t isa_##name(uint64_t a, uint64_t b) { \
    (void)b;                                                  \
    return expression;                                        \
  }
ISA_REGISTER_OPERATIONS(ISA_FUNCTION)
#undef ISA_FUNCTION
