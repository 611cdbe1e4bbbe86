// Backing virtual pages with GPU memory on demand, under whichever policy `driver.pages` names.
//
// Every change to any context's page tables, and every clearing or moving of frames, goes through the memory queue.
// That queue is never behind a kernel and runs in order, so a caller can queue a whole migration with no wait:
//
//   in:   take, copy into the frames, map
//   out:  withdraw, copy out of the frames that driver_page_tables_translate names, release
//
// The page tables are the only record of which frames a page has. Compaction moves pages, so a frame's address is good
// only until the unlock, and frames that were taken must be mapped or given back by then.
//
// Ranges of pages are multiples of 4 KiB under every policy: `large` backs them as `mosaic` does.
#pragma once

#include "sw/driver/page_tables.h"

// All the functions below but the last two need this lock, which is granted in order. They may sleep, so an interrupt
// handler cannot call them. Its holder must not wait for a context's work, which may itself be waiting for a page.
void driver_memory_lock(struct gpuvp_driver *driver);
// Waits until the memory queue has run all that it was given.
void driver_memory_unlock(struct gpuvp_driver *driver);
struct command_queue *driver_memory_queue(struct gpuvp_driver *driver);

// Takes frames for the start of `pages`, which are unmapped: a contiguous run of one page at least, or an empty one if
// memory is full. They hold nothing of another context's, and are not always zero. `allocation` is the range around
// the pages that lives and dies with them: under Mosaic each aligned 2 MiB of it gets a frame to itself.
struct range driver_pages_take(struct gpuvp_context *context, struct range pages, struct range allocation);
// For frames that were taken and never mapped.
void driver_pages_give(struct gpuvp_context *context, struct range frames);

// Maps frames that were taken for this address, once the commands before it have run. `flags` is GPU_PAGE_WRITABLE or
// 0. The page that completes a 2 MiB frame coalesces it. Returns how many bytes it mapped, which is too few if there is
// no memory for a table; the caller then gives back the rest. For host pages, use driver_page_tables_map.
uint64_t driver_pages_map(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags);

// Makes the range's pages unreachable, splintering if need be, and invalidates the TLBs. Holes are allowed. The pages
// keep their frames, until they are released or restored.
void driver_pages_withdraw(struct gpuvp_context *context, struct range pages);
// Makes withdrawn pages reachable again where they are, with new flags: GPU_PAGE_WRITABLE or 0.
void driver_pages_restore(struct gpuvp_context *context, struct range pages, uint64_t flags);
// Withdraws those of the pages that are reachable, and frees all their frames; holes are allowed. This is also how a
// chunk is evicted. Host pages are unpinned, for which it waits.
void driver_pages_release(struct gpuvp_context *context, struct range pages);

// Reserves addresses in the context's heap, with nothing mapped. The range is a multiple of driver_page_bytes, and if
// it is 2 MiB or more it starts at a multiple of that. Empty if there is no room.
struct range driver_addresses_reserve(struct gpuvp_context *context, uint64_t bytes);
// Its pages must have been released.
void driver_addresses_release(struct gpuvp_context *context, struct range range);

// The size of an allocation's pages: 2 MiB under `large`, otherwise 4 KiB.
uint64_t driver_page_bytes(const struct gpuvp_driver *driver);
// How much driver_pages_take could hand out. Tables come out of the same memory, 4 KiB for each 2 MiB of base pages.
uint64_t driver_pages_available_bytes(const struct gpuvp_driver *driver);
