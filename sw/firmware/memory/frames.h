// Physical memory, handed out by a buddy allocator. Its cost follows what is used, not what the machine has.
#pragma once

#include "sw/firmware/support.h"

#define PAGE_BYTES UINT64_C(0x1000)
#define LARGE_PAGE_BYTES UINT64_C(0x200000)

// The range must be zero, as RAM is at reset.
void frames_init(uintptr_t start, uintptr_t end);

// Contiguous, zeroed, and aligned to the next power of two of their size. NULL if there are none.
void *frames_take(uint64_t count);
// The same, but they may hold anything.
void *frames_take_uncleared(uint64_t count);
// When there are none, both call this until there are, or until it says that it has freed nothing.
void frames_reclaim_with(bool (*function)(void));
// Any part of what was taken may be given back.
void frames_give(void *first, uint64_t count);

// A pinned frame that is given back becomes free only when its last pin goes.
void frames_pin(void *first, uint64_t count);
void frames_unpin(void *first, uint64_t count);

uint64_t frames_free_bytes(void);
uint64_t frames_total_bytes(void);
