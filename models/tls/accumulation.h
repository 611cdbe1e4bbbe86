// Instructions that only add to a register, or the like. A thread can run them on a partial result, without the value
// that it inherits, and combine the two later. That is how reductions and counters leave the critical path.
#pragma once

#include "models/hart/operands.h"

enum accumulation { ACCUMULATES_NOTHING, ACCUMULATES_SUM, ACCUMULATES_WORD_SUM, ACCUMULATES_XOR, ACCUMULATES_OR };

// What the instruction does to its own destination.
static inline enum accumulation accumulation_of(enum isa_opcode opcode, struct operands operands) {
  bool is_first = operands.rd == operands.rs1, is_second = operands.rd == operands.rs2;
  if (is_first == is_second || (is_second && (opcode == OP_SUB || opcode == OP_SUBW))) return ACCUMULATES_NOTHING;
  switch (opcode) {
  case OP_ADD:
  case OP_ADDI:
  case OP_SUB: return ACCUMULATES_SUM;
  case OP_ADDW:
  case OP_ADDIW:
  case OP_SUBW: return ACCUMULATES_WORD_SUM;
  case OP_XOR:
  case OP_XORI: return ACCUMULATES_XOR;
  case OP_OR:
  case OP_ORI: return ACCUMULATES_OR;
  default: return ACCUMULATES_NOTHING;
  }
}

static inline bool accumulation_may_follow(enum accumulation next, enum accumulation so_far) {
  return next && (!so_far || next == so_far || (next == ACCUMULATES_WORD_SUM && so_far == ACCUMULATES_SUM));
}

// Every partial result starts as 0.
static inline uint64_t accumulation_combine(enum accumulation kind, uint64_t inherited, uint64_t partial) {
  switch (kind) {
  case ACCUMULATES_WORD_SUM: return isa_word(inherited + partial);
  case ACCUMULATES_XOR: return inherited ^ partial;
  case ACCUMULATES_OR: return inherited | partial;
  default: return inherited + partial;
  }
}

// A function that saves a register for its caller, and puts it back, makes no use of the value.
static inline bool saves_register(const struct isa_instruction *instruction) {
  return (instruction->opcode == OP_SD || instruction->opcode == OP_FSD) && instruction->rs1 == 2;
}

static inline bool restores_register(const struct isa_instruction *instruction) {
  return instruction->opcode == OP_LD || instruction->opcode == OP_FLD;
}

// What cannot be undone, or depends on who runs it when. `j .` puts a core to sleep.
static inline bool must_run_alone(const struct isa_instruction *instruction) {
  enum isa_class kind = (enum isa_class)isa_info[instruction->opcode].kind;
  return kind == CLASS_SYSTEM || kind == CLASS_CSR || kind == CLASS_ATOMIC || kind == CLASS_FENCE ||
         kind == CLASS_ILLEGAL || (instruction->opcode == OP_JAL && instruction->immediate == 0);
}
