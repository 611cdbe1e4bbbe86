// Half precision, which only SMs have: Zfh, and pairs of halves in a word. A NaN result is NVIDIA's, not RISC-V's.
#pragma once

#include "models/isa/gpu_operations.h"

#define FLOAT16_NAN 0x7fff

static inline double isa_double_of_half(uint64_t half) {
  uint64_t size = half & 0x7fff, sign = (half & 0x8000) << 48;
  if (size < 0x400) return isa_double_of_bits(isa_bits_of_double((double)size * 0x1p-24) | sign);
  return isa_double_of_bits(((size << 42) + ((size < 0x7c00 ? UINT64_C(1023) - 15 : 2047 - 31) << 52)) | sign);
}

// To nearest.
uint16_t isa_half_of_double(double value);

// Any instruction of ISA_ZFH that computes, or one on pairs. Nothing is NaN-boxed.
uint64_t isa_half_compute(enum isa_opcode opcode, uint64_t a, uint64_t b, uint64_t c, enum isa_rounding rounding);
