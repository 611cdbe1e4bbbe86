// The heap behind malloc and new in kernels. It is cut into granules, and a bitmap says which are taken.
#pragma once

#include <stdint.h>

#define HEAP_GRANULE_BYTES 16

// Lies in the kernel image's data. Before it launches a kernel that allocates, the host sets the first three fields and
// clears the bitmap; until then malloc gives NULL.
struct device_heap {
  uint64_t address;  // aligned to a granule
  uint64_t bitmap_address;
  uint64_t granules;
  uint64_t taken_granules;
  uint64_t cursor;  // where the next block is tried first, modulo `granules`
};

static inline uint64_t heap_bitmap_bytes(uint64_t granules) { return (granules + 63) / 64 * sizeof(uint64_t); }
