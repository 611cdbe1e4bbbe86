// Instructions as text, for messages. It knows no pseudo-instructions, and shows no memory-ordering bits.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "models/isa/isa.h"

static const char *const register_names[][32] = {
    [FILE_INTEGER] = {"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
                      "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                      "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"},
    [FILE_FLOAT] = {"ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1", "fa0",
                    "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4", "fs5",
                    "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"},
};
static const char *const rounding_names[] = {"rne", "rtz", "rdn", "rup", "rmm"};

const char *isa_register_name(unsigned index) {
  return register_names[index < 32 ? FILE_INTEGER : FILE_FLOAT][index % 32];
}

struct line {
  char text[80];
  const char *separator;
};

__attribute__((format(printf, 2, 3))) static void add_operand(struct line *line, const char *format, ...) {
  char operand[32];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(operand, sizeof operand, format, arguments);
  va_end(arguments);
  size_t used = strlen(line->text);
  snprintf(line->text + used, sizeof line->text - used, "%s%s", line->separator, operand);
  line->separator = ", ";
}

static void add_register(struct line *line, enum isa_register_file file, unsigned number) {
  if (file != FILE_NONE) add_operand(line, "%s", register_names[file][number]);
}

static void add_sources(struct line *line, const struct isa_instruction *instruction, uint64_t pc) {
  const struct isa_info *info = &isa_info[instruction->opcode];
  int32_t immediate = instruction->immediate;
  if (info->access_bytes || info->immediate == IMMEDIATE_OFFSET) {
    add_register(line, info->rs2, instruction->rs2);
    bool has_hint = info->immediate == IMMEDIATE_MODE;
    add_operand(line, "%d(%s)", has_hint ? 0 : immediate, register_names[FILE_INTEGER][instruction->rs1]);
    if (has_hint) add_operand(line, "%d", immediate);
    return;
  }
  if (info->immediate == IMMEDIATE_UNSIGNED || info->immediate == IMMEDIATE_CSR_I) add_operand(line, "0x%x", immediate);
  add_register(line, info->rs1, instruction->rs1);
  add_register(line, info->rs2, instruction->rs2);
  add_register(line, info->rs3, instruction->rs3);
  switch (info->immediate) {
  case IMMEDIATE_I:
  case IMMEDIATE_MODE:
  case IMMEDIATE_SHIFT: add_operand(line, "%d", immediate); break;
  case IMMEDIATE_B:
  case IMMEDIATE_J: add_operand(line, "0x%" PRIx64, pc + (uint64_t)immediate); break;
  case IMMEDIATE_U: add_operand(line, "0x%x", (uint32_t)immediate >> 12); break;
  case IMMEDIATE_CSR_I: add_operand(line, "%u", instruction->rs1); break;
  default: break;
  }
}

void isa_disassemble(const struct isa_instruction *instruction, uint64_t pc, char *text, size_t text_bytes) {
  const struct isa_info *info = &isa_info[instruction->opcode];
  struct line line = {.separator = " "};
  add_register(&line, info->rd, instruction->rd);
  add_sources(&line, instruction, pc);
  if (info->rounds && instruction->rounding != ROUND_DYNAMIC) {
    add_operand(&line, "%s", rounding_names[instruction->rounding]);
  }
  snprintf(text, text_bytes, "%s%s", info->mnemonic, line.text);
}
