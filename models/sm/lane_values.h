// How the lane loops read and write a row as each type: get_T(row, lane), and put_T(row, lane, value, lanes), which
// has effect only if the lane is among `lanes`. It blends, because a masked store is slow on some processors.
#pragma once

#include "models/isa/float.h"
#include "models/sm/register_file.h"

#define LANE_INLINE static inline __attribute__((always_inline))

// A lane touches only its own part of each row, so rows that coincide do not hinder vectorising.
#ifdef __clang__
#define EACH_LANE(lane) for (unsigned lane = 0; (lane) < GROUP_LANES; (lane)++)
#else
#define EACH_LANE(lane) _Pragma("GCC ivdep") for (unsigned lane = 0; (lane) < GROUP_LANES; (lane)++)
#endif

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)
#define LANE_BITS \
  {FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)}
static const uint32_t lane_bit32[GROUP_LANES] = LANE_BITS;
static const uint64_t lane_bit64[GROUP_LANES] = LANE_BITS;

// All ones if the lane is among `lanes`. A constant ALL folds away.
#define ALL UINT32_MAX
LANE_INLINE uint32_t mask32(uint32_t lanes, unsigned lane) {
  return (__builtin_constant_p(lanes) && lanes == ALL) || (lanes & lane_bit32[lane]) == lane_bit32[lane] ? ALL : 0;
}
LANE_INLINE uint64_t mask64(uint32_t lanes, unsigned lane) {
  bool all = __builtin_constant_p(lanes) && lanes == ALL;
  return all || ((uint64_t)lanes & lane_bit64[lane]) == lane_bit64[lane] ? UINT64_MAX : 0;
}

#define REINTERPRET(name, From, To) \
  LANE_INLINE To name(From from) {  \
    To to;                          \
    memcpy(&to, &from, sizeof to);  \
    return to;                      \
  }
REINTERPRET(single_of, uint32_t, float)
REINTERPRET(double_of, uint64_t, double)
REINTERPRET(single_bits_of, float, uint32_t)
REINTERPRET(double_bits_of, double, uint64_t)

// The same storage holds integer rows for one kernel and float rows for the next.
typedef uint32_t __attribute__((may_alias)) row_word;
typedef uint64_t __attribute__((may_alias)) row_double_word;

LANE_INLINE uint64_t get_integer(const uint8_t *row, unsigned lane) { return ((const row_double_word *)row)[lane]; }
LANE_INLINE uint32_t get_single_bits(const uint8_t *row, unsigned lane) { return ((const row_word *)row)[lane]; }
LANE_INLINE uint64_t get_double_bits(const uint8_t *row, unsigned lane) {
  return get_single_bits(row, lane) | (uint64_t)get_single_bits(row + GROUP_BYTES / 2, lane) << 32;
}
LANE_INLINE float get_single(const uint8_t *row, unsigned lane) { return single_of(get_single_bits(row, lane)); }
LANE_INLINE double get_double(const uint8_t *row, unsigned lane) { return double_of(get_double_bits(row, lane)); }

LANE_INLINE void put_integer(uint8_t *row, unsigned lane, uint64_t value, uint32_t lanes) {
  row_double_word *old = (row_double_word *)row + lane;
  *old ^= (*old ^ value) & mask64(lanes, lane);
}
LANE_INLINE void put_single_bits(uint8_t *row, unsigned lane, uint32_t value, uint32_t lanes) {
  row_word *old = (row_word *)row + lane;
  *old ^= (*old ^ value) & mask32(lanes, lane);
}
LANE_INLINE void put_double_bits(uint8_t *row, unsigned lane, uint64_t value, uint32_t lanes) {
  put_single_bits(row, lane, (uint32_t)value, lanes);
  put_single_bits(row + GROUP_BYTES / 2, lane, (uint32_t)(value >> 32), lanes);
}
// Processors differ in which NaN they make, and RISC-V has only one.
LANE_INLINE void put_single(uint8_t *row, unsigned lane, float value, uint32_t lanes) {
  put_single_bits(row, lane, __builtin_isnan(value) ? FLOAT32_CANONICAL_NAN : single_bits_of(value), lanes);
}
LANE_INLINE void put_double(uint8_t *row, unsigned lane, double value, uint32_t lanes) {
  put_double_bits(row, lane, __builtin_isnan(value) ? FLOAT64_CANONICAL_NAN : double_bits_of(value), lanes);
}
