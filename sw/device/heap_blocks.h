// What malloc.c and free.c share. They are apart because every virtual destructor refers to free, and a program that
// never allocates should get no heap.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "sw/device/heap.h"

#define ATOMIC(operation, place, value) __atomic_fetch_##operation(place, value, __ATOMIC_RELAXED)

extern struct device_heap __gpuvp_heap;

// The granule before each block.
struct header {
  uint64_t granules;  // with this one
  uint64_t seal;      // lets free refuse a pointer that malloc did not give
};

static inline uint64_t seal_of(const struct header *header) { return ~(uint64_t)header ^ header->granules; }

static inline uint64_t *word_of(uint64_t granule) { return (uint64_t *)__gpuvp_heap.bitmap_address + granule / 64; }
static inline uint64_t start_of_next_word(uint64_t granule) { return (granule | 63) + 1; }

// The bits of the granules from `first` up to `end` that lie in the word of `first`.
static inline uint64_t bits_of(uint64_t first, uint64_t end) {
  return (end - first < 64 ? (UINT64_C(1) << (end - first)) - 1 : UINT64_MAX) << first % 64;
}

static inline void release(uint64_t first, uint64_t end) {
  for (uint64_t at = first; at < end; at = start_of_next_word(at)) ATOMIC(and, word_of(at), ~bits_of(at, end));
}

// An empty heap starts again from its beginning, so that it does not fall into pieces over time.
static inline void give_back(uint64_t count) {
  if (ATOMIC(sub, &__gpuvp_heap.taken_granules, count) == count) ATOMIC(and, &__gpuvp_heap.cursor, 0);
}
