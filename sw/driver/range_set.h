// A set of disjoint address ranges: free frames, free virtual addresses, or allocations.
// Its cost depends on the logarithm of the number of ranges, and not on their sizes.
#pragma once

#include "sw/driver/driver.h"

struct range {
  uint64_t start, end;
};

struct range_node;

struct range_set {
  const struct gpuvp_services *services;
  struct range_node *root;
};

static inline uint64_t round_down(uint64_t value, uint64_t power_of_two) { return value & ~(power_of_two - 1); }
static inline uint64_t round_up(uint64_t value, uint64_t power_of_two) {
  return round_down(value + power_of_two - 1, power_of_two);
}
static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

static inline uint64_t range_bytes(struct range range) { return range.end - range.start; }

// Whether `bytes` from `address` lie within the range. Takes any numbers that a program may send.
static inline bool range_holds(struct range range, uint64_t address, uint64_t bytes) {
  return address >= range.start && address < range.end && bytes <= range.end - address;
}

// The functions that change a set return false, and change nothing, if there is no memory for a node.

// For a set of things that are told apart.
bool driver_ranges_insert(struct range_set *set, struct range range);
void driver_ranges_remove(struct range_set *set, uint64_t start);

// For a set of free space, in which neighbours merge. What is taken must lie within one range.
bool driver_ranges_give(struct range_set *set, struct range range);
bool driver_ranges_take(struct range_set *set, struct range range);

void driver_ranges_clear(struct range_set *set);

// The first range that ends after the address, or NULL. Results last until the set changes.
const struct range *driver_ranges_next(const struct range_set *set, uint64_t address);
// The lowest range with room for that many aligned bytes, or NULL.
const struct range *driver_ranges_first_fit(const struct range_set *set, uint64_t bytes, uint64_t alignment);

static inline bool driver_ranges_overlap(const struct range_set *set, struct range range) {
  const struct range *next = driver_ranges_next(set, range.start);
  return next && next->start < range.end;
}

static inline bool driver_ranges_hold(const struct range_set *set, uint64_t address, uint64_t bytes) {
  const struct range *next = driver_ranges_next(set, address);
  return next && range_holds(*next, address, bytes);
}
