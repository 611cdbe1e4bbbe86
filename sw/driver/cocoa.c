// Contiguity-conserving allocation. A chunk that an allocation covers gets a frame to itself, its home, in which every
// page keeps its offset; so does a chunk in which small allocations are being packed. Other pages come from the holes
// of the context's loose frames, which it takes one at a time.
//
// The soft guarantee is that a frame holds one context's pages alone. It gives way only when nothing else is left.
#include "sw/driver/mosaic.h"
#include "sw/driver/page_policy.h"

static struct large_frame *open_frame(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  struct range free = driver_policy_take_clean(driver, GPU_LARGE_PAGE_BYTES, GPU_LARGE_PAGE_BYTES);
  if (!free.end && driver_compact_strangers(driver)) {
    free = driver_policy_take_clean(driver, GPU_LARGE_PAGE_BYTES, GPU_LARGE_PAGE_BYTES);
  }
  if (!free.end) return NULL;
  struct large_frame *frame = driver_books_open(&driver->books, &context->frames, free.start);
  if (!frame) driver_frames_give(&driver->frames, free);
  return frame;
}

// A chunk that already has a page elsewhere could never coalesce.
static bool deserves_home(const struct gpuvp_context *context, uint64_t chunk, struct range allocation) {
  bool packed = allocation.start >= GPUVP_HEAP_START && range_bytes(allocation) < GPU_LARGE_PAGE_BYTES;
  if (!packed && !range_holds(allocation, chunk, GPU_LARGE_PAGE_BYTES)) return false;
  const struct page_table *table = driver_table_of(context, chunk);
  for (unsigned i = 0; table && i < GPU_PAGE_TABLE_ENTRIES; i++) {
    if (table->entries[i] && !(table->entries[i] & GPU_PAGE_HOST)) return false;
  }
  return true;
}

// A loose frame of the owner's, which may cost it a chunk's contiguity or a large page. NULL if it has no hole.
static struct large_frame *loosened_frame(struct gpuvp_driver *driver, struct frame_owner *owner) {
  struct large_frame **lists = owner->lists;
  if (!lists[FRAMES_LOOSE] && lists[FRAMES_HOMES]) driver_frame_set_chunk(&driver->books, lists[FRAMES_HOMES], 0);
  if (!lists[FRAMES_LOOSE] && lists[FRAMES_EMERGENCY]) driver_splinter_for_holes(lists[FRAMES_EMERGENCY]);
  return lists[FRAMES_LOOSE];
}

static struct range take_anyones_holes(struct gpuvp_driver *driver, uint64_t most_bytes) {
  struct large_frame *frame = NULL;
  struct frame_owner *const first = &driver->books.strangers;
  for (struct frame_owner *owner = first; owner && !frame; owner = owner->next) frame = owner->lists[FRAMES_LOOSE];
  for (struct frame_owner *owner = first; owner && !frame; owner = owner->next) frame = loosened_frame(driver, owner);
  if (!frame) return (struct range){0, 0};
  frame->mixed = true;
  return driver_frame_take_holes(frame, most_bytes);
}

static struct range break_guarantee(struct gpuvp_context *context, uint64_t most_bytes) {
  struct gpuvp_driver *driver = context->driver;
  struct range frames = take_anyones_holes(driver, most_bytes);
  driver_policy_clear(driver, frames);
  if (!frames.end) frames = driver_policy_take_clean(driver, GPU_BASE_PAGE_BYTES, most_bytes);  // beside the tables
  context->counters->borrowed_pages += range_bytes(frames) / GPU_BASE_PAGE_BYTES;
  return frames;
}

struct range driver_cocoa_take(struct gpuvp_context *context, struct range pages, struct range allocation) {
  struct gpuvp_driver *driver = context->driver;
  uint64_t chunk = round_down(pages.start, GPU_LARGE_PAGE_BYTES);
  uint64_t bytes = smaller(pages.end, chunk + GPU_LARGE_PAGE_BYTES) - pages.start;
  struct large_frame *frame = driver_frame_of_chunk(&driver->books, &context->frames, chunk);
  if (!frame && deserves_home(context, chunk, allocation)) {
    frame = open_frame(context);
    if (frame) driver_frame_set_chunk(&driver->books, frame, chunk);
  }
  struct range frames;
  if (frame) {
    frames.start = frame->address + (pages.start - chunk);
    frames.end = frames.start + bytes;
    driver_frame_set_live(frame, frames, true);
  } else {
    frame = context->frames.lists[FRAMES_LOOSE];
    if (!frame) frame = open_frame(context);
    if (!frame) frame = loosened_frame(driver, &context->frames);
    if (!frame) return break_guarantee(context, bytes);
    frames = driver_frame_take_holes(frame, bytes);
  }
  if (frame->mixed) driver_policy_clear(driver, frames);
  return frames;
}

uint64_t driver_cocoa_take_table(struct gpuvp_driver *driver) {
  uint64_t page = driver_frames_take(&driver->frames, GPU_BASE_PAGE_BYTES, GPU_BASE_PAGE_BYTES).start;
  return page ? page : take_anyones_holes(driver, GPU_BASE_PAGE_BYTES).start;
}

void driver_cocoa_give(struct gpuvp_driver *driver, struct range frames) {
  while (frames.start < frames.end) {
    uint64_t address = round_down(frames.start, GPU_LARGE_PAGE_BYTES);
    struct range part = {frames.start, smaller(frames.end, address + GPU_LARGE_PAGE_BYTES)};
    frames.start = part.end;
    struct large_frame *frame = driver_frame_at(&driver->books, address);
    if (frame) {
      driver_frame_set_live(frame, part, false);
      if (frame->live_pages) continue;
      driver_books_close(&driver->books, frame);
      part = (struct range){address, address + GPU_LARGE_PAGE_BYTES};
    }
    driver_frames_give(&driver->frames, part);
  }
}
