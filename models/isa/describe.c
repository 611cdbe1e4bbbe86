#include "models/isa/describe.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// An SM leaves the high word of a single undefined, so only the low one is shown.
static bool reads_singles(const struct isa_instruction *instruction) {
  if (instruction->opcode == OP_FCVT_D_S || instruction->opcode == OP_FCVT_S_D) {
    return instruction->opcode == OP_FCVT_D_S;
  }
  return isa_info[instruction->opcode].extension != ISA_D;
}

unsigned isa_describe(uint32_t bits, unsigned extensions, uint64_t pc, struct isa_registers registers,
                      char text[ISA_DESCRIPTION_BYTES]) {
  const struct isa_instruction instruction = isa_decode(bits, extensions);
  const struct isa_info *info = &isa_info[instruction.opcode];
  const uint8_t files[] = {info->rs1, info->rs2, info->rs3};
  const uint8_t numbers[] = {instruction.rs1, instruction.rs2, instruction.rs3};
  char assembly[80];
  isa_disassemble(&instruction, pc, assembly, sizeof assembly);
  snprintf(text, ISA_DESCRIPTION_BYTES, "%" PRIx64 ": %s", pc, assembly);

  const char *separator = " | ";
  for (size_t i = 0; i < sizeof files; i++) {
    if (files[i] == FILE_NONE) continue;
    uint64_t value = registers.read(registers.context, files[i], numbers[i]);
    if (files[i] == FILE_FLOAT && reads_singles(&instruction)) value = (uint32_t)value;
    size_t used = strlen(text);
    snprintf(text + used, ISA_DESCRIPTION_BYTES - used, "%s%" PRIx64, separator, value);
    separator = " ";
  }
  return isa_length(bits);
}
