#include "sw/driver/pages.h"

#include "sw/driver/mosaic.h"
#include "sw/driver/page_policy.h"

void driver_memory_lock(struct gpuvp_driver *driver) {
  uint32_t ticket = driver->memory_tickets++;
  while (driver->memory_turn != ticket) driver->services.wait(driver->services.system, GPUVP_NO_DEADLINE);
}

// Bloat is what a program holds and did not ask for: the rest of its last pages, and the holes in its frames.
static void count_bloat(struct gpuvp_driver *driver) {
  for (const struct frame_owner *owner = driver->books.strangers.next; owner; owner = owner->next) {
    const struct gpuvp_context *context = owner->context;
    struct driver_counters *counters = context->counters;
    uint64_t holes = driver_owner_hole_bytes(owner), slack = context->backed_bytes - context->allocated_bytes;
    counters->peak_held_bytes = larger(counters->peak_held_bytes, context->taken_bytes + holes);
    counters->peak_bloat_bytes = larger(counters->peak_bloat_bytes, slack + holes);
  }
}

void driver_memory_unlock(struct gpuvp_driver *driver) {
  count_bloat(driver);
  driver_queue_drain(driver_memory_queue(driver));
  if (++driver->memory_turn != driver->memory_tickets) driver->services.wake_all(driver->services.system);
}

struct command_queue *driver_memory_queue(struct gpuvp_driver *driver) { return driver_own_queue(driver); }

uint64_t driver_page_bytes(const struct gpuvp_driver *driver) { return driver->pages->page_bytes; }

uint64_t driver_pages_available_bytes(const struct gpuvp_driver *driver) {
  uint64_t bytes = driver_frames_available_bytes(&driver->frames, driver->pages->page_bytes);
  for (const struct frame_owner *owner = &driver->books.strangers; owner; owner = owner->next) {
    bytes += driver_owner_hole_bytes(owner);
  }
  return bytes;
}

struct range driver_pages_take(struct gpuvp_context *context, struct range pages, struct range allocation) {
  struct range frames = context->driver->pages->on_demand.take(context, pages, allocation);
  context->taken_bytes += range_bytes(frames);
  return frames;
}

void driver_pages_give(struct gpuvp_context *context, struct range frames) {
  context->taken_bytes -= range_bytes(frames);
  driver_cocoa_give(context->driver, frames);
}

void driver_pages_give_run(struct gpuvp_context *context, uint64_t first_entry, unsigned count) {
  const struct gpuvp_services *services = &context->driver->services;
  uint64_t start = first_entry & GPU_PAGE_ADDRESS_MASK, bytes = count * gpu_page_bytes(first_entry);
  if (first_entry & GPU_PAGE_HOST) {
    if (!(first_entry & PAGE_IS_BORROWED)) services->unpin(services->system, start, bytes);
  } else {
    driver_pages_give(context, (struct range){start, start + bytes});
  }
}

uint64_t driver_pages_map(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags) {
  return context->driver->pages->on_demand.map(context, address, frames, flags);
}

bool driver_pages_back(struct gpuvp_context *context, struct range pages, struct range allocation) {
  const struct page_source *source = &context->driver->pages->at_once;
  for (struct range rest = pages; rest.start < rest.end;) {
    struct range frames = source->take(context, rest, allocation);
    context->taken_bytes += range_bytes(frames);
    uint64_t bytes = source->map(context, rest.start, frames, GPU_PAGE_WRITABLE);
    if (!bytes || bytes < range_bytes(frames)) {
      driver_pages_give(context, (struct range){frames.start + bytes, frames.end});
      driver_pages_release(context, pages);
      return false;
    }
    rest.start += bytes;
  }
  return true;
}

static void invalidate(struct gpuvp_context *context) {
  driver_queue_invalidate(driver_memory_queue(context->driver), context->address_space);
}

// Returns whether any of its pages was reachable.
static bool withdraw_span(struct gpuvp_context *context, struct table_span span) {
  if (driver_is_coalesced(span.table)) driver_splinter(context, span.table);
  driver_table_settle(context->driver, span.table);
  uint64_t all = 0;
  for (unsigned i = span.first; i < span.end; i++) {
    all |= span.table->entries[i];
    span.table->entries[i] &= ~GPU_PAGE_VALID;
  }
  if (all & GPU_PAGE_VALID) driver_table_clear(context->driver, span.table, span.first, span.end - span.first);
  return all & GPU_PAGE_VALID;
}

void driver_pages_withdraw(struct gpuvp_context *context, struct range pages) {
  bool stale = false;
  for (struct table_span span; driver_table_next_span(context, &pages, &span);) stale |= withdraw_span(context, span);
  if (stale) invalidate(context);
}

void driver_pages_restore(struct gpuvp_context *context, struct range pages, uint64_t flags) {
  for (struct table_span span; driver_table_next_span(context, &pages, &span);) {
    uint64_t *entries = span.table->entries;
    driver_table_settle(context->driver, span.table);
    for (unsigned first = span.first, end = 0; first < span.end; first = end + 1) {
      for (end = first; end < span.end && entries[end] && !(entries[end] & GPU_PAGE_VALID); end++) {
        entries[end] = (entries[end] & ~GPU_PAGE_WRITABLE) | flags | GPU_PAGE_VALID;
      }
      if (first < end) driver_table_send(context->driver, span.table, first, end - first);
    }
    driver_coalesce(context, span.table);
  }
}

// Frames can be given back at once, since their next use queues behind the invalidation. The host's pages cannot.
static void withdraw_host_pages(struct gpuvp_context *context, struct range pages) {
  struct range rest = pages;
  for (struct table_span span; driver_table_next_span(context, &rest, &span);) {
    if (!span.table->maps_host) continue;
    driver_pages_withdraw(context, pages);
    driver_queue_drain(driver_memory_queue(context->driver));
    return;
  }
}

// Changes the host's copy alone. Returns the flags that any of the entries had.
static uint64_t forget_span(struct gpuvp_context *context, struct table_span span) {
  uint64_t *entries = span.table->entries, all = 0;
  driver_table_settle(context->driver, span.table);
  for (unsigned i = span.first, count = 0; i < span.end; i += count) {
    count = 1;
    if (!entries[i]) continue;
    count = driver_table_run(span.table, i, span.end);
    all |= entries[i];
    driver_pages_give_run(context, entries[i], count);
    __builtin_memset(&entries[i], 0, count * sizeof *entries);
    span.table->used_entries -= count;
  }
  return all;
}

// Returns whether the TLBs must be invalidated.
static bool release_span(struct gpuvp_context *context, struct table_span span, bool discard) {
  struct gpuvp_driver *driver = context->driver;
  struct page_table *table = span.table;
  uint64_t address = table->entries[span.first] & GPU_PAGE_ADDRESS_MASK;
  bool was_reachable = forget_span(context, span) & GPU_PAGE_VALID;
  if (!table->used_entries) {
    driver_table_drop(context, table);
    return true;
  }
  if (!driver_is_coalesced(table)) {
    if (was_reachable) driver_table_clear(driver, table, span.first, span.end - span.first);
    return was_reachable;
  }
  if (discard && !driver_is_sparse(driver, table->used_entries)) return false;  // it is on the emergency list
  driver_splinter(context, table);
  if (discard) driver_frame_set_chunk(&driver->books, driver_frame_at(&driver->books, address), 0);
  return true;
}

static void release(struct gpuvp_context *context, struct range pages, bool discard) {
  withdraw_host_pages(context, pages);
  bool stale = false;
  for (struct table_span span; driver_table_next_span(context, &pages, &span);) {
    stale |= release_span(context, span, discard);
  }
  if (discard) stale |= driver_compact_context(context);
  if (stale) invalidate(context);
}

void driver_pages_release(struct gpuvp_context *context, struct range pages) { release(context, pages, false); }
void driver_pages_discard(struct gpuvp_context *context, struct range pages) { release(context, pages, true); }

bool driver_page_tables_unmap(struct gpuvp_context *context, struct range range) {
  if (!driver_context_drain(context)) return false;
  driver_memory_lock(context->driver);
  driver_pages_release(context, range);
  driver_memory_unlock(context->driver);
  return true;
}
