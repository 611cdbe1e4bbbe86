// The lane loops that find addresses and move values between rows and memory. For lane_loops.h.
#pragma once

#include "models/sm/lane_values.h"
#include "models/sm/lanes.h"

#define EACH_GROUP(first, warp_size) for (unsigned first = 0; (first) < (warp_size); (first) += GROUP_LANES)

// A lane that is not active takes `filler`, an active lane's offset, so that it changes no conclusion.
LANE_INLINE uint64_t find_offsets(uint32_t *offsets, const uint64_t *addresses, uint64_t bias, uint64_t filler,
                                  uint32_t lanes) {
  uint64_t any_bits = 0;
  EACH_LANE(lane) {
    uint64_t offset = filler ^ ((filler ^ (addresses[lane] + bias)) & mask64(lanes, lane));
    any_bits |= offset;
    offsets[lane] = (uint32_t)offset;
  }
  return any_bits;
}

LANE_INLINE uint64_t survey_lanes(struct lane_offsets *access, const uint64_t *addresses, uint64_t bias,
                                  unsigned warp_size) {
  bool whole_warp = access->lanes == all_lanes(warp_size);
  uint64_t any_bits = 0, filler = addresses[__builtin_ctzll(access->lanes)] + bias;
  EACH_GROUP(first, warp_size) {
    any_bits |= whole_warp ? find_offsets(access->offset + first, addresses + first, bias, 0, ALL)
                           : find_offsets(access->offset + first, addresses + first, bias, filler,
                                          (uint32_t)(access->lanes >> first));
  }
  uint32_t lowest = UINT32_MAX, highest = 0, strays = 0, bytes = access->bytes;
  for (unsigned lane = 0; lane < warp_size; lane++) {
    lowest = access->offset[lane] < lowest ? access->offset[lane] : lowest;
    highest = access->offset[lane] > highest ? access->offset[lane] : highest;
  }
  access->lowest = lowest;
  access->highest = highest;
  access->consecutive = false;
  if (whole_warp && highest - lowest == (warp_size - 1) * bytes) {
    for (unsigned lane = 0; lane < warp_size; lane++) strays |= access->offset[lane] ^ (lowest + lane * bytes);
    access->consecutive = !strays;
  }
  return any_bits;
}

static uint64_t survey(struct lane_offsets *access, const uint64_t *addresses, uint64_t bias, unsigned warp_size) {
  return warp_size == GROUP_LANES ? survey_lanes(access, addresses, bias, GROUP_LANES)
                                  : survey_lanes(access, addresses, bias, MAX_LANES);
}

static uint64_t within(const uint64_t *values, uint64_t lanes, uint64_t first_value, uint64_t count,
                       unsigned warp_size) {
  uint64_t found = 0;
  EACH_GROUP(first, warp_size) {
    const uint64_t *group_values = values + first;
    uint64_t group = 0;
    EACH_LANE(lane) group |= lane_bit64[lane] & (group_values[lane] - first_value < count ? UINT64_MAX : 0);
    found |= group << first;
  }
  return found & lanes;
}

static void fill(uint64_t *row, uint64_t lanes, uint64_t value, unsigned warp_size) {
  EACH_GROUP(first, warp_size) {
    uint32_t group = (uint32_t)(lanes >> first);
    if (group == ALL) {
      EACH_LANE(lane) put_integer((uint8_t *)(row + first), lane, value, ALL);
    } else {
      EACH_LANE(lane) put_integer((uint8_t *)(row + first), lane, value, group);
    }
  }
}

// X(enum value_type, type in memory, type in the register, the same in C)
#define VALUE_TYPES(X)                        \
  X(INT8, int8_t, integer, uint64_t)          \
  X(INT16, int16_t, integer, uint64_t)        \
  X(INT32, int32_t, integer, uint64_t)        \
  X(INT64, uint64_t, integer, uint64_t)       \
  X(UINT8, uint8_t, integer, uint64_t)        \
  X(UINT16, uint16_t, integer, uint64_t)      \
  X(UINT32, uint32_t, integer, uint64_t)      \
  X(FLOAT16, uint16_t, single_bits, uint32_t) \
  X(FLOAT32, uint32_t, single_bits, uint32_t) \
  X(FLOAT64, uint64_t, double_bits, uint64_t)

#define TRANSFER_LOOPS(name, Stored, type, Held)                                                                 \
  typedef Stored __attribute__((may_alias, aligned(1))) stored_##name;                                           \
  static void load_##name(uint8_t *row, const uint8_t *memory, const struct lane_offsets *access,                \
                          unsigned warp_size) {                                                                  \
    EACH_GROUP(first, warp_size) {                                                                               \
      const uint32_t *offsets = access->offset + first;                                                          \
      const stored_##name *start = (const stored_##name *)(memory + offsets[0]);                                 \
      uint32_t lanes = (uint32_t)(access->lanes >> first);                                                       \
      uint8_t *to = row + first * sizeof(uint64_t);                                                              \
      if (access->consecutive) {                                                                                 \
        EACH_LANE(lane) put_##type(to, lane, (Held)start[lane], ALL);                                            \
      } else if (access->lowest == access->highest) {                                                            \
        Held value = (Held)start[0];                                                                             \
        EACH_LANE(lane) put_##type(to, lane, value, lanes);                                                      \
      } else if (lanes == ALL) {                                                                                 \
        EACH_LANE(lane) put_##type(to, lane, (Held)((const stored_##name *)(memory + offsets[lane]))[0], ALL);   \
      } else {                                                                                                   \
        EACH_LANE(lane) put_##type(to, lane, (Held)((const stored_##name *)(memory + offsets[lane]))[0], lanes); \
      }                                                                                                          \
    }                                                                                                            \
  }                                                                                                              \
  static void store_##name(const uint8_t *row, uint8_t *memory, const struct lane_offsets *access,               \
                           unsigned warp_size) {                                                                 \
    EACH_GROUP(first, warp_size) {                                                                               \
      const uint32_t *offsets = access->offset + first;                                                          \
      const uint8_t *from = row + first * sizeof(uint64_t);                                                      \
      if (access->consecutive) {                                                                                 \
        stored_##name *start = (stored_##name *)(memory + offsets[0]);                                           \
        EACH_LANE(lane) start[lane] = (Stored)get_##type(from, lane);                                            \
        continue;                                                                                                \
      }                                                                                                          \
      for (uint32_t lanes = (uint32_t)(access->lanes >> first); lanes; lanes &= lanes - 1) {                     \
        unsigned lane = (unsigned)__builtin_ctz(lanes);                                                          \
        ((stored_##name *)(memory + offsets[lane]))[0] = (Stored)get_##type(from, lane);                         \
      }                                                                                                          \
    }                                                                                                            \
  }
VALUE_TYPES(TRANSFER_LOOPS)
