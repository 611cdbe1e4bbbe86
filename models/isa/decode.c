// The decoder, and the table of operands behind it.
#include "models/isa/isa.h"

#define OPERANDS(rd, rs1, rs2, rs3, immediate, rounds) \
  FILE_##rd, FILE_##rs1, FILE_##rs2, FILE_##rs3, IMMEDIATE_##immediate, rounds

// The operand formats that instructions.h names. F and X spell a result and its sources; RM adds a rounding mode.
// clang-format off
#define FORMAT_NONE     OPERANDS(NONE,    NONE,    NONE,    NONE,  NONE,     false)
#define FORMAT_R        OPERANDS(INTEGER, INTEGER, INTEGER, NONE,  NONE,     false)
#define FORMAT_UNARY    OPERANDS(INTEGER, INTEGER, NONE,    NONE,  NONE,     false)
#define FORMAT_SOURCES  OPERANDS(NONE,    INTEGER, INTEGER, NONE,  NONE,     false)
#define FORMAT_I        OPERANDS(INTEGER, INTEGER, NONE,    NONE,  I,        false)
#define FORMAT_SHIFT    OPERANDS(INTEGER, INTEGER, NONE,    NONE,  SHIFT,    false)
#define FORMAT_LOAD     OPERANDS(INTEGER, INTEGER, NONE,    NONE,  OFFSET,   false)
#define FORMAT_STORE    OPERANDS(NONE,    INTEGER, INTEGER, NONE,  S,        false)
#define FORMAT_B        OPERANDS(NONE,    INTEGER, INTEGER, NONE,  B,        false)
#define FORMAT_U        OPERANDS(INTEGER, NONE,    NONE,    NONE,  U,        false)
#define FORMAT_J        OPERANDS(INTEGER, NONE,    NONE,    NONE,  J,        false)
#define FORMAT_FENCE    OPERANDS(NONE,    NONE,    NONE,    NONE,  UNSIGNED, false)
#define FORMAT_CSR      OPERANDS(INTEGER, INTEGER, NONE,    NONE,  UNSIGNED, false)
#define FORMAT_CSR_I    OPERANDS(INTEGER, NONE,    NONE,    NONE,  CSR_I,    false)
#define FORMAT_RESERVE  OPERANDS(INTEGER, INTEGER, NONE,    NONE,  NONE,     false)
#define FORMAT_ATOMIC   OPERANDS(INTEGER, INTEGER, INTEGER, NONE,  NONE,     false)
#define FORMAT_F_LOAD   OPERANDS(FLOAT,   INTEGER, NONE,    NONE,  OFFSET,   false)
#define FORMAT_F_STORE  OPERANDS(NONE,    INTEGER, FLOAT,   NONE,  S,        false)
#define FORMAT_F_FFF_RM OPERANDS(FLOAT,   FLOAT,   FLOAT,   FLOAT, NONE,     true)
#define FORMAT_F_FF_RM  OPERANDS(FLOAT,   FLOAT,   FLOAT,   NONE,  NONE,     true)
#define FORMAT_F_FF     OPERANDS(FLOAT,   FLOAT,   FLOAT,   NONE,  NONE,     false)
#define FORMAT_F_F_RM   OPERANDS(FLOAT,   FLOAT,   NONE,    NONE,  NONE,     true)
#define FORMAT_F_X_RM   OPERANDS(FLOAT,   INTEGER, NONE,    NONE,  NONE,     true)
#define FORMAT_F_X      OPERANDS(FLOAT,   INTEGER, NONE,    NONE,  NONE,     false)
#define FORMAT_X_FF     OPERANDS(INTEGER, FLOAT,   FLOAT,   NONE,  NONE,     false)
#define FORMAT_X_F_RM   OPERANDS(INTEGER, FLOAT,   NONE,    NONE,  NONE,     true)
#define FORMAT_X_F      OPERANDS(INTEGER, FLOAT,   NONE,    NONE,  NONE,     false)
#define FORMAT_F_F      OPERANDS(FLOAT,   FLOAT,   NONE,    NONE,    NONE,   false)
#define FORMAT_R4       OPERANDS(INTEGER, INTEGER, INTEGER, INTEGER, NONE,   false)
#define FORMAT_VOTER    OPERANDS(NONE,    NONE,    INTEGER, NONE,    NONE,   false)
#define FORMAT_MEMBERS  OPERANDS(NONE,    NONE,    NONE,    INTEGER, NONE,   false)
#define FORMAT_VOTE     OPERANDS(INTEGER, INTEGER, NONE,    INTEGER, NONE,   false)
#define FORMAT_SHUFFLE  OPERANDS(INTEGER, INTEGER, INTEGER, INTEGER, MODE,   false)
#define FORMAT_FSHUFFLE OPERANDS(FLOAT,   FLOAT,   INTEGER, INTEGER, MODE,   false)
#define FORMAT_X_GET    OPERANDS(INTEGER, INTEGER, NONE,    NONE,    MODE,   false)
#define FORMAT_F_GET    OPERANDS(FLOAT,   INTEGER, NONE,    NONE,    MODE,   false)
#define FORMAT_X_PUT    OPERANDS(NONE,    INTEGER, INTEGER, NONE,    MODE,   false)
#define FORMAT_F_PUT    OPERANDS(NONE,    INTEGER, FLOAT,   NONE,    MODE,   false)
#define FORMAT_MATRIX   OPERANDS(FLOAT,   INTEGER, INTEGER, FLOAT,   MODE,   false)
// clang-format on

#define INFO(name, mnemonic, mask, match, format, extension, kind, bytes) \
  {mnemonic, mask, match, ISA_##extension, CLASS_##kind, FORMAT_##format, bytes},
const struct isa_info isa_info[ISA_OPCODE_COUNT] = {{.mnemonic = "illegal"}, ISA_INSTRUCTIONS(INFO)};

static uint32_t field(uint32_t bits, unsigned lowest, unsigned width) { return bits >> lowest & ((1U << width) - 1); }

static uint32_t immediate_of(uint32_t bits, enum isa_immediate kind) {
  uint32_t sign = 0 - (bits >> 31);
  switch (kind) {
  case IMMEDIATE_I:
  case IMMEDIATE_OFFSET: return sign << 12 | bits >> 20;
  case IMMEDIATE_S: return sign << 12 | field(bits, 25, 7) << 5 | field(bits, 7, 5);
  case IMMEDIATE_B: return sign << 12 | field(bits, 7, 1) << 11 | field(bits, 25, 6) << 5 | field(bits, 8, 4) << 1;
  case IMMEDIATE_U: return bits & 0xfffff000;
  case IMMEDIATE_J: return sign << 20 | field(bits, 12, 8) << 12 | field(bits, 20, 1) << 11 | field(bits, 21, 10) << 1;
  case IMMEDIATE_SHIFT: return field(bits, 20, 6);
  case IMMEDIATE_MODE: return field(bits, 25, 2);
  case IMMEDIATE_UNSIGNED:
  case IMMEDIATE_CSR_I: return bits >> 20;
  default: return 0;
  }
}

static uint16_t opcode_of(uint32_t bits) {
  for (unsigned opcode = 1; opcode < ISA_OPCODE_COUNT; opcode++) {
    if ((bits & isa_info[opcode].mask) == isa_info[opcode].match) return (uint16_t)opcode;
  }
  return OP_ILLEGAL;
}

struct isa_instruction isa_decode(uint32_t bits, unsigned extensions) {
  const struct isa_instruction illegal = {.opcode = OP_ILLEGAL, .length = (uint8_t)isa_length(bits)};
  if (illegal.length == 2) bits = extensions & ISA_C ? isa_expand((uint16_t)bits) : 0;

  uint16_t opcode = opcode_of(bits);
  const struct isa_info *info = &isa_info[opcode];
  uint32_t rounding = info->rounds ? field(bits, 12, 3) : 0;
  if (!(info->extension & extensions) || (rounding > ROUND_NEAREST_AWAY && rounding != ROUND_DYNAMIC)) return illegal;

  return (struct isa_instruction){
      .opcode = opcode,
      .rd = (uint8_t)(info->rd ? field(bits, 7, 5) : 0),
      .rs1 = (uint8_t)(info->rs1 || info->immediate == IMMEDIATE_CSR_I ? field(bits, 15, 5) : 0),
      .rs2 = (uint8_t)(info->rs2 ? field(bits, 20, 5) : 0),
      .rs3 = (uint8_t)(info->rs3 ? field(bits, 27, 5) : 0),
      .rounding = (uint8_t)rounding,
      .length = illegal.length,
      .immediate = (int32_t)immediate_of(bits, info->immediate),
  };
}
