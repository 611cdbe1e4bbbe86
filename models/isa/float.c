#include "models/isa/float.h"

#include "models/isa/float_operations.h"

uint64_t isa_float_compute(enum isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c, enum isa_rounding rounding,
                           unsigned *flags) {
  const struct float_environment environment = {rounding, flags};
#define CASE(name, expression) \
  case OP_##name: return expression;
  switch (opcode) {
    ISA_FLOAT_OPERATIONS(CASE)  // NOLINT(bugprone-branch-clone): a move is a move either way
  default: return 0;
  }
}
