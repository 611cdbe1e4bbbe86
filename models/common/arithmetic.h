// Whole-number helpers, for counts and sizes. cycles.h has those for times.
#pragma once

#include <stdint.h>

// 2^32 and 2^64 over the golden ratio. The high bits of a product with either make a good hash.
#define HASH_MULTIPLIER_32 UINT32_C(0x9e3779b1)
#define HASH_MULTIPLIER_64 UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t greater(uint64_t a, uint64_t b) { return a > b ? a : b; }

static inline uint64_t divide_rounding_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
static inline uint64_t round_up(uint64_t value, uint64_t unit) { return divide_rounding_up(value, unit) * unit; }

// A number below `places`.
static inline uint32_t hash_below(uint32_t number, uint32_t places) {
  return (uint32_t)((uint64_t)(number * HASH_MULTIPLIER_32) * places >> 32);
}
