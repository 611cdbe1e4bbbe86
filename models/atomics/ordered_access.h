// An access that takes effect where it is ordered rather than where it issues: an atomic, a volatile access, or
// any access to host memory. It carries real data, lane by lane.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/gpu/shape.h"

enum ordered_operation {
  ORDERED_LOAD,
  ORDERED_STORE,
  ORDERED_SWAP,
  ORDERED_ADD,
  ORDERED_AND,
  ORDERED_OR,
  ORDERED_XOR,
  ORDERED_MIN,
  ORDERED_MAX,
  ORDERED_MIN_UNSIGNED,
  ORDERED_MAX_UNSIGNED,
  ORDERED_COMPARE_AND_SWAP,
  ORDERED_FLOAT_ADD,
  ORDERED_INCREMENT,
  ORDERED_DECREMENT,
};

struct ordered_access {
  enum ordered_operation operation;
  uint8_t bytes;              // 1, 2, 4 or 8 for each lane
  bool returns_values;        // false when nobody wants the old values, so the reply carries none
  bool changed_memory;        // set when a lane that is performed writes a new value
  uint8_t offset[MAX_LANES];  // within the line
  uint64_t operand[MAX_LANES];
  uint64_t expected[MAX_LANES];  // for compare-and-swap
  uint64_t value[MAX_LANES];     // the old values, zero-extended; written by whoever performs the access
};

static inline bool ordered_access_is_atomic(const struct ordered_access *access) {
  return access->operation > ORDERED_STORE;
}

// Performs the given lanes, lowest first, on the bytes of their line.
void ordered_access_perform(struct ordered_access *access, uint64_t lanes, uint8_t *line);

// The most of these lanes that meet at one address: an atomic unit has to take them one after another.
unsigned ordered_access_collisions(const struct ordered_access *access, uint64_t lanes);
