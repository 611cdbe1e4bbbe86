// Masks of the four sectors of a GPU's line.
#pragma once

#include <stdint.h>

// A table of sixteen nibbles, since a portable build has no instruction that counts bits.
static inline uint32_t sector_count(uint32_t mask) {
  return (uint32_t)(UINT64_C(0x4332322132212110) >> (4 * (mask & 15))) & 15;
}
