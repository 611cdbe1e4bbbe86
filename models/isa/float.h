// What the F and D instructions compute: IEEE 754 results, with every rounding mode and flag.
#pragma once

#include <stdint.h>

#include "models/isa/isa.h"

// As `fflags` holds them.
enum isa_float_flag {
  FLAG_INEXACT = 1,
  FLAG_UNDERFLOW = 2,
  FLAG_OVERFLOW = 4,
  FLAG_DIVIDE_BY_ZERO = 8,
  FLAG_INVALID = 16,
};

#define FLOAT32_CANONICAL_NAN UINT32_C(0x7fc00000)
#define FLOAT64_CANONICAL_NAN UINT64_C(0x7ff8000000000000)

// A register holds a float under 32 bits of ones. Anything else there reads as a NaN.
static inline uint64_t isa_box(uint64_t bits) { return bits | UINT64_C(0xffffffff00000000); }
static inline uint64_t isa_unbox(uint64_t value) {
  return value >> 32 == UINT32_MAX ? value & UINT32_MAX : FLOAT32_CANONICAL_NAN;
}

// Any instruction of a CLASS_FLOAT... class. a, b and c are the 64-bit registers rs1, rs2 and rs3, and the result is
// what rd receives, boxed or sign-extended. The rounding mode is not ROUND_DYNAMIC. Flags are added to *flags; a
// caller with no use for them saves time by starting with FLAG_INEXACT set.
uint64_t isa_float_compute(enum isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c, enum isa_rounding rounding,
                           unsigned *flags);
