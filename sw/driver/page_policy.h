// Which frames of GPU memory a page gets: one policy for each value of `driver.pages`. The functions are those of
// pages.h, and need its lock.
#pragma once

#include "sw/driver/state.h"

struct page_source {
  struct range (*take)(struct gpuvp_context *context, struct range pages, struct range allocation);
  uint64_t (*map)(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags);
};

struct page_policy {
  uint64_t page_bytes;
  struct page_source at_once;    // for allocations, in multiples of page_bytes
  struct page_source on_demand;  // in multiples of 4 KiB
};

// NULL if there is no such policy.
const struct page_policy *driver_page_policy(uint32_t pages);

// Clears frames that may hold another context's data. Until a second one opens, there is nothing to hide.
void driver_policy_clear(struct gpuvp_driver *driver, struct range frames);
// As driver_frames_take, but the frames hold nothing of another context's.
struct range driver_policy_take_clean(struct gpuvp_driver *driver, uint64_t frame_bytes, uint64_t most_bytes);

// Takes frames for unmapped pages and maps them, writable. If memory is short, it releases them all and returns false.
bool driver_pages_back(struct gpuvp_context *context, struct range pages, struct range allocation);
// Gives back the frames of a run of a table's entries, or unpins its host pages.
void driver_pages_give_run(struct gpuvp_context *context, uint64_t first_entry, unsigned count);
// As driver_pages_release, for pages that nothing will touch again, which a large page may therefore go on covering.
// The context must have no work under way, and start none, since its other pages may move.
void driver_pages_discard(struct gpuvp_context *context, struct range pages);
