// The parts of Mosaic (Ausavarungnirun et al., MICRO 2017), as they call one another. All need the memory lock.
// A chunk is an aligned 2 MiB of virtual addresses.
#pragma once

#include "sw/driver/page_tables.h"

// cocoa.c: contiguity-conserving allocation.
struct range driver_cocoa_take(struct gpuvp_context *context, struct range pages, struct range allocation);
// These two serve every policy, since frames that are not in the books come from the pool and go back to it.
uint64_t driver_cocoa_take_table(struct gpuvp_driver *driver);  // a base page, or 0
void driver_cocoa_give(struct gpuvp_driver *driver, struct range frames);

// coalescer.c: the in-place coalescer. Mapping coalesces each chunk that it completes.
uint64_t driver_coalescer_map(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags);
// Coalesces a table's chunk, if its pages allow it.
void driver_coalesce(struct gpuvp_context *context, struct page_table *table);
// Turns a large page back into those base pages that are left of it. The TLBs must be invalidated next.
void driver_splinter(struct gpuvp_context *context, struct page_table *table);
// Splinters whatever large page still covers free addresses at the two ends of a range.
void driver_splinter_ends(struct gpuvp_context *context, struct range range);
// Splinters and invalidates a frame of the emergency list, whose holes become its owner's free pages.
void driver_splinter_for_holes(struct large_frame *frame);

static inline bool driver_is_coalesced(const struct page_table *table) {
  return !table->level && table->parent->entries[table->index] & GPU_PAGE_COALESCED;
}

static inline bool driver_is_sparse(const struct gpuvp_driver *driver, uint32_t live_pages) {
  return live_pages * 100 < driver->options.sparse_percent * FRAME_PAGES;
}

// compaction.c: contiguity-aware compaction.
// Empties as many of the context's sparse frames as its fuller ones have room for. The context has no work under way.
// Returns whether any page moved, in which case the TLBs must be invalidated next.
bool driver_compact_context(struct gpuvp_context *context);
// Frees one frame of the data that pre-fragmentation left, if it can.
bool driver_compact_strangers(struct gpuvp_driver *driver);

// fragmentation.c: seeds memory as the options say, under any policy. False if the host has no memory.
bool driver_fragment(struct gpuvp_driver *driver);
