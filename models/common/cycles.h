// Time inside a model is a count of its clock's cycles.
#pragma once

#include <stdint.h>

#define NEVER UINT64_MAX
#define PICOSECONDS_PER_SECOND UINT64_C(1000000000000)

enum simulation_mode { MODE_LT, MODE_AT };

static inline uint64_t earlier(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

// When a cycle starts, rounded down. Exact for any frequency, so clocks never drift.
static inline uint64_t cycles_to_picoseconds(uint64_t cycles, uint64_t hertz) {
  return (uint64_t)((__uint128_t)cycles * PICOSECONDS_PER_SECOND / hertz);
}

// The first cycle that starts at or after a time.
static inline uint64_t picoseconds_to_cycles(uint64_t picoseconds, uint64_t hertz) {
  return (uint64_t)(((__uint128_t)picoseconds * hertz + PICOSECONDS_PER_SECOND - 1) / PICOSECONDS_PER_SECOND);
}
