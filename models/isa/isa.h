// The instruction set that host cores and SMs share: opcodes, what each one's operands are, and the decoder.
// What the instructions compute is in integer.h and float.h, and for those of an SM alone in gpu_operations.h,
// half.h and matrix.h.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "models/isa/instructions.h"

#define ISA_OPCODE(name, ...) OP_##name,
enum isa_opcode { OP_ILLEGAL, ISA_INSTRUCTIONS(ISA_OPCODE) ISA_OPCODE_COUNT };
#undef ISA_OPCODE

enum isa_extension {
  ISA_I = 1 << 0,
  ISA_M = 1 << 1,
  ISA_A = 1 << 2,
  ISA_F = 1 << 3,
  ISA_D = 1 << 4,
  ISA_C = 1 << 5,
  ISA_ZICSR = 1 << 6,
  ISA_ZIFENCEI = 1 << 7,
  ISA_PRIVILEGED = 1 << 8,
  ISA_ZBA = 1 << 9,
  ISA_ZBB = 1 << 10,
  ISA_ZICOND = 1 << 11,
  ISA_GPU = 1 << 12,
  ISA_ZFH = 1 << 13,

  ISA_RV64GC = ISA_I | ISA_M | ISA_A | ISA_F | ISA_D | ISA_C | ISA_ZICSR | ISA_ZIFENCEI,
  ISA_HOST_EXTENSIONS = ISA_RV64GC | ISA_PRIVILEGED,
  ISA_SM_EXTENSIONS = ISA_RV64GC | ISA_ZBA | ISA_ZBB | ISA_ZICOND | ISA_ZFH | ISA_GPU,
};

enum isa_class {
  CLASS_ILLEGAL,
  CLASS_INTEGER,
  CLASS_MULTIPLY,
  CLASS_DIVIDE,
  CLASS_FLOAT32,
  CLASS_FLOAT32_DIVIDE,  // and square root
  CLASS_FLOAT64,
  CLASS_FLOAT64_DIVIDE,
  CLASS_HALF,
  CLASS_SPECIAL,  // what the special-function unit does in one pass
  CLASS_TENSOR,
  CLASS_LOAD,
  CLASS_STORE,
  CLASS_VOLATILE_LOAD,
  CLASS_VOLATILE_STORE,
  CLASS_ATOMIC,  // with lr and sc
  CLASS_BRANCH,
  CLASS_JUMP,
  CLASS_FENCE,
  CLASS_BARRIER,
  CLASS_COLLECTIVE,  // needs other lanes of the warp
  CLASS_CSR,
  CLASS_SYSTEM,
  ISA_CLASS_COUNT,
};

enum isa_register_file { FILE_NONE, FILE_INTEGER, FILE_FLOAT };

// Where an instruction keeps its immediate.
enum isa_immediate {
  IMMEDIATE_NONE,
  IMMEDIATE_I,
  IMMEDIATE_OFFSET,  // as I, but added to rs1 to make an address
  IMMEDIATE_S,
  IMMEDIATE_B,
  IMMEDIATE_U,
  IMMEDIATE_J,
  IMMEDIATE_SHIFT,
  IMMEDIATE_UNSIGNED,  // a CSR's number, or a fence's sets
  IMMEDIATE_CSR_I,     // a CSR's number, with a five-bit constant in rs1
  IMMEDIATE_MODE,      // the two bits between rs2 and rs3
};

// As instructions and `frm` encode them.
enum isa_rounding { ROUND_NEAREST_EVEN, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_NEAREST_AWAY, ROUND_DYNAMIC = 7 };

struct isa_info {
  const char *mnemonic;
  uint32_t mask, match;
  uint16_t extension;
  uint8_t kind;               // enum isa_class
  uint8_t rd, rs1, rs2, rs3;  // enum isa_register_file; amocas also reads its rd
  uint8_t immediate;          // enum isa_immediate
  bool rounds;                // has a rounding-mode field
  uint8_t access_bytes;       // of memory; 0 if it accesses none
};

extern const struct isa_info isa_info[ISA_OPCODE_COUNT];

// A field that the instruction lacks is zero.
struct isa_instruction {
  uint16_t opcode;  // enum isa_opcode
  uint8_t rd, rs1, rs2, rs3;
  uint8_t rounding;   // enum isa_rounding; a reserved mode decodes as OP_ILLEGAL
  uint8_t length;     // 2 or 4 bytes
  int32_t immediate;  // ready to use: sign-extended, and for lui and auipc already shifted
};

static inline unsigned isa_length(uint32_t bits) { return (bits & 3) == 3 ? 4 : 2; }

// Decodes the instruction in the low 16 or 32 bits. A compressed one becomes its base instruction, with length 2.
// One that is unknown, or outside the mask of extensions, is OP_ILLEGAL.
struct isa_instruction isa_decode(uint32_t bits, unsigned extensions);

// The 32-bit instruction that a compressed one stands for, or 0 if the encoding is reserved.
uint32_t isa_expand(uint16_t bits);

// Of the integer registers, then the float ones.
const char *isa_register_name(unsigned index);

// Writes text such as "addi a0, sp, 16". Branch and jump targets are absolute.
void isa_disassemble(const struct isa_instruction *instruction, uint64_t pc, char *text, size_t text_bytes);
