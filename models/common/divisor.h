// Exact division of 32-bit numbers by one that is fixed at start-up, for the price of a multiplication.
#pragma once

#include <stdint.h>

#include "models/common/arithmetic.h"

struct divisor {
  uint64_t reciprocal;
  uint32_t value;
};

static inline struct divisor divisor_of(uint32_t value) {
  struct divisor divisor = {UINT64_MAX / value, value};
  return divisor;
}

static inline uint32_t quotient(uint32_t number, const struct divisor *divisor) {
  return (uint32_t)((__uint128_t)divisor->reciprocal * ((uint64_t)number + 1) >> 64);
}

static inline uint32_t modulo(uint32_t number, const struct divisor *divisor) {
  return number - quotient(number, divisor) * divisor->value;
}

// Which of some places a number goes to, given its quotient by them. Each aligned run of that many numbers covers every
// place once, rotated by a hash of the run, so that a stride does not camp on a few of them.
static inline uint32_t scatter_in_run(uint32_t number, uint32_t run, uint32_t places) {
  uint32_t place = number - run * places + hash_below(run, places);
  return place < places ? place : place - places;
}

static inline uint32_t scatter(uint32_t number, const struct divisor *places) {
  return scatter_in_run(number, quotient(number, places), places->value);
}
