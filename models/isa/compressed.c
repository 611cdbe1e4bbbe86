// The C extension: each 16-bit instruction is shorthand for a 32-bit one.
#include "models/isa/isa.h"

enum { ZERO, RA, SP };

// Bits high..low of a compressed instruction, moved to start at bit `to`.
static uint32_t take(uint32_t bits, unsigned high, unsigned low, unsigned to) {
  return (bits >> low & ((2U << (high - low)) - 1)) << to;
}

// Bit 12 is the sign of every signed immediate: copies of it from bit `to` upwards.
static uint32_t sign(uint32_t bits, unsigned to) { return (0 - take(bits, 12, 12, 0)) << to; }

static uint32_t r_type(enum isa_opcode opcode, uint32_t rd, uint32_t rs1, uint32_t rs2) {
  return isa_info[opcode].match | rd << 7 | rs1 << 15 | rs2 << 20;
}

static uint32_t i_type(enum isa_opcode opcode, uint32_t rd, uint32_t rs1, uint32_t immediate) {
  return r_type(opcode, rd, rs1, 0) | immediate << 20;
}

static uint32_t s_type(enum isa_opcode opcode, uint32_t rs1, uint32_t rs2, uint32_t offset) {
  return r_type(opcode, 0, rs1, rs2) | take(offset, 4, 0, 7) | take(offset, 11, 5, 25);
}

static uint32_t branch_on_zero(enum isa_opcode opcode, uint32_t rs1, uint32_t c) {
  uint32_t offset = sign(c, 8) | take(c, 11, 10, 3) | take(c, 6, 5, 6) | take(c, 4, 3, 1) | take(c, 2, 2, 5);
  return r_type(opcode, 0, rs1, ZERO) | take(offset, 12, 12, 31) | take(offset, 10, 5, 25) | take(offset, 4, 1, 8) |
         take(offset, 11, 11, 7);
}

static uint32_t jump(uint32_t c) {
  uint32_t offset = sign(c, 11) | take(c, 11, 11, 4) | take(c, 10, 9, 8) | take(c, 8, 8, 10) | take(c, 7, 7, 6) |
                    take(c, 6, 6, 7) | take(c, 5, 3, 1) | take(c, 2, 2, 5);
  return isa_info[OP_JAL].match | take(offset, 20, 20, 31) | take(offset, 10, 1, 21) | take(offset, 11, 11, 20) |
         take(offset, 19, 12, 12);
}

static uint32_t quadrant0(uint32_t c) {
  uint32_t base = 8 + take(c, 9, 7, 0), data = 8 + take(c, 4, 2, 0);
  uint32_t word_offset = take(c, 12, 10, 3) | take(c, 6, 6, 2) | take(c, 5, 5, 6);
  uint32_t double_offset = take(c, 12, 10, 3) | take(c, 6, 5, 6);
  uint32_t stack_offset = take(c, 12, 11, 4) | take(c, 10, 7, 6) | take(c, 6, 6, 2) | take(c, 5, 5, 3);
  switch (c >> 13) {
  case 0: return stack_offset ? i_type(OP_ADDI, data, SP, stack_offset) : 0;
  case 1: return i_type(OP_FLD, data, base, double_offset);
  case 2: return i_type(OP_LW, data, base, word_offset);
  case 3: return i_type(OP_LD, data, base, double_offset);
  case 5: return s_type(OP_FSD, base, data, double_offset);
  case 6: return s_type(OP_SW, base, data, word_offset);
  case 7: return s_type(OP_SD, base, data, double_offset);
  default: return 0;
  }
}

static uint32_t arithmetic(uint32_t c, uint32_t immediate) {
  static const enum isa_opcode operations[8] = {OP_SUB, OP_XOR, OP_OR, OP_AND, OP_SUBW, OP_ADDW};
  uint32_t rd = 8 + take(c, 9, 7, 0);
  enum isa_opcode operation = operations[take(c, 12, 12, 2) | take(c, 6, 5, 0)];
  switch (take(c, 11, 10, 0)) {
  case 0: return i_type(OP_SRLI, rd, rd, immediate & 63);
  case 1: return i_type(OP_SRAI, rd, rd, immediate & 63);
  case 2: return i_type(OP_ANDI, rd, rd, immediate);
  default: return operation ? r_type(operation, rd, rd, 8 + take(c, 4, 2, 0)) : 0;
  }
}

static uint32_t quadrant1(uint32_t c) {
  uint32_t rd = take(c, 11, 7, 0), immediate = sign(c, 5) | take(c, 6, 2, 0);
  uint32_t stack_step = sign(c, 9) | take(c, 6, 6, 4) | take(c, 5, 5, 6) | take(c, 4, 3, 7) | take(c, 2, 2, 5);
  switch (c >> 13) {
  case 0: return i_type(OP_ADDI, rd, rd, immediate);
  case 1: return rd ? i_type(OP_ADDIW, rd, rd, immediate) : 0;
  case 2: return i_type(OP_ADDI, rd, ZERO, immediate);
  case 3:
    if (!immediate) return 0;
    return rd == SP ? i_type(OP_ADDI, SP, SP, stack_step) : r_type(OP_LUI, rd, 0, 0) | immediate << 12;
  case 4: return arithmetic(c, immediate);
  case 5: return jump(c);
  case 6: return branch_on_zero(OP_BEQ, 8 + take(c, 9, 7, 0), c);
  default: return branch_on_zero(OP_BNE, 8 + take(c, 9, 7, 0), c);
  }
}

static uint32_t quadrant2(uint32_t c) {
  uint32_t rd = take(c, 11, 7, 0), rs2 = take(c, 6, 2, 0), high = take(c, 12, 12, 5);
  uint32_t load_offset = high | take(c, 6, 5, 3) | take(c, 4, 2, 6);
  uint32_t store_offset = take(c, 12, 10, 3) | take(c, 9, 7, 6);
  switch (c >> 13) {
  case 0: return i_type(OP_SLLI, rd, rd, high | rs2);
  case 1: return i_type(OP_FLD, rd, SP, load_offset);
  case 2: return rd ? i_type(OP_LW, rd, SP, high | take(c, 6, 4, 2) | take(c, 3, 2, 6)) : 0;
  case 3: return rd ? i_type(OP_LD, rd, SP, load_offset) : 0;
  case 4:
    if (rs2) return r_type(OP_ADD, rd, high ? rd : ZERO, rs2);
    if (rd) return i_type(OP_JALR, high ? RA : ZERO, rd, 0);
    return high ? isa_info[OP_EBREAK].match : 0;
  case 5: return s_type(OP_FSD, SP, rs2, store_offset);
  case 6: return s_type(OP_SW, SP, rs2, take(c, 12, 9, 2) | take(c, 8, 7, 6));
  default: return s_type(OP_SD, SP, rs2, store_offset);
  }
}

uint32_t isa_expand(uint16_t bits) {
  switch (bits & 3) {
  case 0: return quadrant0(bits);
  case 1: return quadrant1(bits);
  case 2: return quadrant2(bits);
  default: return 0;
  }
}
