// The books on the 2 MiB frames that cocoa.c hands out in base pages: whose each is, and which of its pages are live.
// Free frames lie in the frame pool. Until a frame is opened, the books take no memory.
#pragma once

#include "models/registers/page_table.h"
#include "sw/driver/range_set.h"

#define FRAME_PAGES GPU_PAGE_TABLE_ENTRIES

// A hole is a base page of a frame that is not live.
enum frame_list {
  FRAMES_LOOSE,      // the holes are the owner's free base pages. The fullest frame comes first
  FRAMES_HOMES,      // the holes are kept for the rest of one aligned 2 MiB of addresses, a chunk
  FRAMES_EMERGENCY,  // still coalesced, so the holes can be had only by splintering
  FRAMES_FULL,
  FRAMES_EMPTYING,  // by compaction
  FRAME_LISTS
};

struct frame_owner {
  struct frame_owner *next;
  struct gpuvp_context *context;           // NULL for the data that pre-fragmentation left
  struct large_frame *lists[FRAME_LISTS];  // circles
  uint64_t holes[FRAME_LISTS];
};

struct large_frame {
  struct large_frame *next, *previous;
  struct large_frame *next_home;  // in its bucket
  struct frame_owner *owner;
  uint64_t address;
  uint64_t chunk;  // whose pages lie here at their own offsets, or 0
  uint64_t live[FRAME_PAGES / 64];
  uint32_t live_pages;
  enum frame_list list;
  bool coalesced, emptying;
  bool mixed;  // it has held a page table or another's page, and so cannot be emptied
};

struct frame_books {
  const struct gpuvp_services *services;
  uint64_t count;
  struct large_frame **by_number, **by_chunk;
  struct frame_owner strangers;  // the first of the owners
};

void driver_books_create(struct frame_books *books, const struct gpuvp_services *services, uint64_t memory_bytes);
void driver_books_destroy(struct frame_books *books);

void driver_books_add_owner(struct frame_books *books, struct frame_owner *owner);
// Its own pages must be gone. Frames in which others still have pages pass to the strangers.
void driver_books_remove_owner(struct frame_books *books, struct frame_owner *owner);

// Opens a loose frame with no live page. NULL if the host has no memory.
struct large_frame *driver_books_open(struct frame_books *books, struct frame_owner *owner, uint64_t address);
void driver_books_close(struct frame_books *books, struct large_frame *frame);

// The frame that an address of GPU memory lies in, or NULL if it is not in the books.
static inline struct large_frame *driver_frame_at(const struct frame_books *books, uint64_t address) {
  return books->by_number ? books->by_number[address / GPU_LARGE_PAGE_BYTES] : NULL;
}
// The frame that is kept for a chunk, or NULL.
struct large_frame *driver_frame_of_chunk(const struct frame_books *books, const struct frame_owner *owner,
                                          uint64_t chunk);

// Each of these also moves the frame to the list where it then belongs.
void driver_frame_set_chunk(struct frame_books *books, struct large_frame *frame, uint64_t chunk);
void driver_frame_set_coalesced(struct large_frame *frame, bool coalesced);
void driver_frame_set_emptying(struct large_frame *frame);
// The pages are all holes, or else all live.
void driver_frame_set_live(struct large_frame *frame, struct range pages, bool live);
// Makes the lowest run of holes live, up to `most_bytes` of it. The frame is not full.
struct range driver_frame_take_holes(struct large_frame *frame, uint64_t most_bytes);

// The lowest run of live pages.
struct range driver_frame_live_run(const struct large_frame *frame);
uint64_t driver_owner_hole_bytes(const struct frame_owner *owner);
