// The GPU's physical memory, which all contexts share. The lowest free address is always handed out first.
#pragma once

#include "sw/driver/range_set.h"

struct frame_pool {
  struct range_set free;
  uint64_t free_bytes;
  uint64_t untouched_start;  // nothing from here up has ever been handed out
};

bool driver_frames_create(struct frame_pool *pool, const struct gpuvp_services *services, uint64_t memory_bytes);
void driver_frames_destroy(struct frame_pool *pool);

// Takes a contiguous run of aligned frames: one at least, and `most_bytes` at most. It is empty if there are none.
struct range driver_frames_take(struct frame_pool *pool, uint64_t frame_bytes, uint64_t most_bytes);
// Takes just these, which are free. False if the host has no memory.
bool driver_frames_take_at(struct frame_pool *pool, struct range frames);
void driver_frames_give(struct frame_pool *pool, struct range frames);

// How much could be taken in frames of this size.
uint64_t driver_frames_available_bytes(const struct frame_pool *pool, uint64_t frame_bytes);
