// An instruction's registers as indexes into hart_state.registers, and what loads make of their bytes.
#pragma once

#include "models/hart/state.h"
#include "models/isa/float.h"
#include "models/isa/integer.h"

// A source that the instruction lacks is x0, and a missing result is discarded.
struct operands {
  uint8_t rd, rs1, rs2, rs3;
};

static inline uint8_t register_index(enum isa_register_file file, uint8_t number) {
  return (uint8_t)(file == FILE_NONE ? 0 : file == FILE_FLOAT ? HART_F0 + number : number);
}

static inline struct operands operands_of(const struct isa_instruction *instruction) {
  const struct isa_info *info = &isa_info[instruction->opcode];
  uint8_t rd = register_index(info->rd, instruction->rd);
  return (struct operands){rd ? rd : HART_DISCARD, register_index(info->rs1, instruction->rs1),
                           register_index(info->rs2, instruction->rs2), register_index(info->rs3, instruction->rs3)};
}

// X(NAME, type in memory, what rd makes of `value`)
#define HART_INTEGER_LOADS(X)              \
  X(LB, int8_t, (uint64_t)(int64_t)value)  \
  X(LH, int16_t, (uint64_t)(int64_t)value) \
  X(LW, int32_t, (uint64_t)(int64_t)value) \
  X(LD, uint64_t, value)                   \
  X(LBU, uint8_t, value)                   \
  X(LHU, uint16_t, value)                  \
  X(LWU, uint32_t, value)
#define HART_FLOAT_LOADS(X) X(FLW, uint32_t, isa_box(value)) X(FLD, uint64_t, value)

#define HART_INTEGER_STORES(X) X(SB) X(SH) X(SW) X(SD)
#define HART_FLOAT_STORES(X) X(FSW) X(FSD)
