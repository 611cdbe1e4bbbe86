#include "models/isa/gpu_operations.h"

uint64_t isa_gpu_float_compute(enum isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c, enum isa_rounding rounding) {
  const struct isa_info *info = &isa_info[opcode];
  if (info->rd == FILE_INTEGER && info->rounds) {
    bool is_single = info->extension == ISA_F, to_64_bits = info->match >> 21 & 1;
    bool is_nan = is_single ? (a & INT32_MAX) > 0x7f800000 : isnan(isa_double_of_bits(a));
    if (is_nan) return isa_integer_of_nan(is_single ? 32 : 64, to_64_bits ? 64 : 32);
  }
  unsigned flags = FLAG_INEXACT;
  return isa_float_compute(opcode, a, b, c, rounding, &flags);
}
