// An instruction's line in the log.
#pragma once

#include "models/isa/isa.h"

#define ISA_DESCRIPTION_BYTES 192

struct isa_registers {
  uint64_t (*read)(const void *context, enum isa_register_file file, unsigned number);
  const void *context;
};

// Writes text such as "10a4c: add a0, a1, a2 | 3 2c": the PC, the instruction and the values of its sources, in
// hexadecimal. Returns the instruction's length.
unsigned isa_describe(uint32_t bits, unsigned extensions, uint64_t pc, struct isa_registers registers,
                      char text[ISA_DESCRIPTION_BYTES]);
