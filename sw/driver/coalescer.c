// The in-place coalescer. A chunk whose 512 pages fill one frame in order becomes a large page by a bit in its table's
// parent and one in each leaf. No byte moves and no TLB is flushed: old base entries translate just as the large one.
#include "sw/driver/mosaic.h"
#include "sw/driver/pages.h"

static struct large_frame *frame_of(const struct gpuvp_context *context, uint64_t entry) {
  return driver_frame_at(&context->driver->books, entry & GPU_PAGE_ADDRESS_MASK);
}

static uint64_t address_of(const struct page_table *table) {
  uint64_t address = 0;
  for (; table->parent; table = table->parent) address |= table->index * (GPU_LARGE_PAGE_BYTES << 9 * table->level);
  return address;
}

static bool is_own_whole_frame(const struct gpuvp_context *context, uint64_t first_entry) {
  if (first_entry & (GPU_PAGE_HOST | (GPU_PAGE_ADDRESS_MASK % GPU_LARGE_PAGE_BYTES))) return false;
  const struct large_frame *frame = frame_of(context, first_entry);
  return frame && frame->owner == &context->frames;
}

static void set_large_bit(struct gpuvp_context *context, struct page_table *table) {
  struct gpuvp_driver *driver = context->driver;
  struct large_frame *frame = frame_of(context, table->entries[0]);
  driver_frame_set_chunk(&driver->books, frame, address_of(table));
  driver_frame_set_coalesced(frame, true);
  table->parent->entries[table->index] |= GPU_PAGE_COALESCED;
  driver_table_send(driver, table->parent, table->index, 1);
  context->counters->coalesced_pages++;
}

void driver_coalesce(struct gpuvp_context *context, struct page_table *table) {
  uint64_t *entries = table->entries;
  if (table->level || table->used_entries < FRAME_PAGES || driver_is_coalesced(table) || !(entries[0] & GPU_PAGE_VALID))
    return;
  if (!is_own_whole_frame(context, entries[0]) || driver_table_run(table, 0, FRAME_PAGES) < FRAME_PAGES) return;
  // Every page must have arrived before a walk can see either bit.
  driver_table_settle(context->driver, table);
  set_large_bit(context, table);
  for (unsigned i = 0; i < FRAME_PAGES; i++) entries[i] |= GPU_PAGE_DISABLED;
  driver_table_send(context->driver, table, 0, FRAME_PAGES);
}

// A frame that arrives all at once is mapped as a large page from the start, which saves sending its table twice.
static uint64_t map_within_chunk(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags) {
  struct page_table *table = driver_table_of(context, address);
  bool whole = range_bytes(frames) == GPU_LARGE_PAGE_BYTES && is_own_whole_frame(context, frames.start);
  if (whole || (table && driver_is_coalesced(table))) flags |= GPU_PAGE_DISABLED;
  uint64_t bytes = driver_page_tables_map(context, address, frames, flags);
  if (!bytes) return 0;
  if (!table) table = driver_table_of(context, address);
  if (whole) {
    set_large_bit(context, table);
  } else {
    driver_coalesce(context, table);
  }
  return bytes;
}

uint64_t driver_coalescer_map(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags) {
  uint64_t done = 0;
  while (done < range_bytes(frames)) {
    uint64_t bytes =
        smaller(range_bytes(frames) - done, GPU_LARGE_PAGE_BYTES - (address + done) % GPU_LARGE_PAGE_BYTES);
    struct range part = {frames.start + done, frames.start + done + bytes};
    if (!map_within_chunk(context, address + done, part, flags)) break;
    done += bytes;
  }
  return done;
}

void driver_splinter(struct gpuvp_context *context, struct page_table *table) {
  struct gpuvp_driver *driver = context->driver;
  driver_table_settle(driver, table);
  for (unsigned i = 0; i < FRAME_PAGES; i++) table->entries[i] &= ~GPU_PAGE_DISABLED;
  driver_table_send(driver, table, 0, FRAME_PAGES);
  table->parent->entries[table->index] &= ~GPU_PAGE_COALESCED;
  driver_table_send(driver, table->parent, table->index, 1);
  driver_table_settle(driver, table);  // its empty entries were sent too, and mapping fills those without settling
  driver_frame_set_coalesced(driver_frame_of_chunk(&driver->books, &context->frames, address_of(table)), false);
  context->counters->splintered_pages++;
}

void driver_splinter_for_holes(struct large_frame *frame) {
  struct gpuvp_context *context = frame->owner->context;
  driver_splinter(context, driver_table_of(context, frame->chunk));
  driver_queue_invalidate(driver_memory_queue(context->driver), context->address_space);
  driver_frame_set_chunk(&context->driver->books, frame, 0);
}

void driver_splinter_ends(struct gpuvp_context *context, struct range range) {
  const uint64_t ends[] = {range.start, range.end - 1};
  for (unsigned i = 0; i < 2; i++) {
    uint64_t chunk = round_down(ends[i], GPU_LARGE_PAGE_BYTES);
    struct large_frame *frame = driver_frame_of_chunk(&context->driver->books, &context->frames, chunk);
    if (frame && frame->coalesced) driver_splinter_for_holes(frame);
  }
}
