// Moves pages of one block between the backing store and GPU memory, and keeps both sides' mappings true.
//
// A page is writable on one side at most, and is then mapped nowhere else; a remote page is the exception, since both
// sides reach the same bytes.
#include "sw/driver/managed_state.h"

static void show(const struct managed_block *block, const struct page_mask *pages, enum paging_state state) {
  const struct gpuvp_driver *driver = block->range->context->driver;
  uint32_t first = driver_mask_find(pages, 0, true);
  driver_trace(driver, DRIVER_SIGNAL_PAGING, state);
  driver_trace(driver, DRIVER_SIGNAL_MIGRATION_ADDRESS, block->address + first * GPU_BASE_PAGE_BYTES);
  driver_trace(driver, DRIVER_SIGNAL_MIGRATION_BYTES, driver_mask_count(pages, block->bounds) * GPU_BASE_PAGE_BYTES);
}

static enum gpuvp_status hold(const struct managed_block *block, struct page_run run, enum backing_use use,
                              struct host_span *span) {
  const struct managed_range *range = block->range;
  return range->type->hold(range->store, store_offset(block, run.first), run_bytes(run), use, span);
}

static void let_go(const struct managed_block *block, const struct page_mask *pages, enum backing_use use) {
  const struct managed_range *range = block->range;
  EACH_RUN (run, pages) range->type->let_go(range->store, store_offset(block, run.first), run_bytes(run), use);
}

static void outdate(const struct managed_block *block, const struct page_mask *pages) {
  const struct managed_range *range = block->range;
  if (!range->type->outdate) return;
  EACH_RUN (run, pages) range->type->outdate(range->store, store_offset(block, run.first), run_bytes(run));
}

// From the first page of the set to its last.
static struct page_run hull(const struct page_mask *pages) {
  struct page_run all = {driver_mask_find(pages, 0, true), BLOCK_PAGES};
  EACH_RUN (run, pages) all.end = run.end;
  return all;
}

// Each call invalidates the TLBs, so runs are joined wherever no other page of the GPU's lies between them.
static void for_gpu_pages(struct managed_block *block, const struct page_mask *pages,
                          void (*action)(struct gpuvp_context *context, struct range pages)) {
  struct page_mask others = block->on_gpu, joined = driver_mask_of(hull(pages));
  driver_mask_add(&others, &block->remote);
  driver_mask_remove(&others, pages);
  driver_mask_remove(&joined, &others);
  EACH_RUN (run, &joined) {
    if (driver_mask_count(pages, run)) action(block->range->context, run_addresses(block, run));
  }
}

static void count_resident(const struct managed_block *block, uint32_t gained_pages, uint32_t lost_pages) {
  const struct gpuvp_driver *driver = block->range->context->driver;
  driver->paging->resident_bytes += gained_pages * GPU_BASE_PAGE_BYTES - lost_pages * GPU_BASE_PAGE_BYTES;
  driver_trace(driver, DRIVER_SIGNAL_RESIDENT_BYTES, driver->paging->resident_bytes);
}

void driver_drop_from_gpu(struct managed_block *block, const struct page_mask *pages) {
  struct page_mask dropped = block->on_gpu;
  driver_mask_add(&dropped, &block->remote);
  dropped = driver_mask_both(&dropped, pages);
  if (driver_mask_is_empty(&dropped)) return;
  for_gpu_pages(block, &dropped, driver_pages_release);
  driver_mask_remove(&block->remote, pages);
  dropped = driver_mask_both(&block->on_gpu, pages);
  count_resident(block, 0, driver_mask_count(&dropped, block->bounds));
  driver_mask_remove(&block->on_gpu, pages);
  driver_mask_remove(&block->exclusive, pages);
  driver_victims_note(block, false);
}

void driver_unmap_from_process(struct managed_block *block, const struct page_mask *pages) {
  const struct gpuvp_context *context = block->range->context;
  const struct gpuvp_services *services = &context->driver->services;
  struct page_mask mapped = driver_mask_both(&block->in_process, pages);
  driver_mask_remove(&block->in_process, pages);
  EACH_RUN (run, &mapped) {
    services->unmap_from_process(services->system, context->process, run_addresses(block, run).start, run_bytes(run));
  }
}

enum gpuvp_status driver_map_in_process(struct managed_block *block, const struct page_mask *pages, bool writable) {
  const struct managed_range *range = block->range;
  const struct gpuvp_services *services = &range->context->driver->services;
  enum backing_use use = writable ? BACKING_MODIFY : BACKING_READ;
  EACH_RUN (run, pages) {
    for (struct host_span span; run.first < run.end; run.first += pages_in(span.bytes)) {
      enum gpuvp_status status = hold(block, run, use, &span);
      if (status) return status;
      driver_mask_set(&block->in_process, (struct page_run){run.first, run.first + pages_in(span.bytes)}, true);
      bool mapped = services->map_in_process(services->system, range->context->process, run_addresses(block, run).start,
                                             span.memory, span.bytes, writable);
      range->type->let_go(range->store, store_offset(block, run.first), span.bytes, use);
      if (!mapped) return GPUVP_OUT_OF_MEMORY;
    }
  }
  return GPUVP_OK;
}

enum gpuvp_status driver_map_remotely(struct managed_block *block, const struct page_mask *pages) {
  struct gpuvp_context *context = block->range->context;
  struct page_mask missing = driver_mask_without(pages, &block->on_gpu);
  driver_mask_remove(&missing, &block->remote);
  EACH_RUN (run, &missing) {
    while (run.first < run.end) {
      struct host_span span;
      enum gpuvp_status status = hold(block, run, BACKING_MODIFY, &span);
      if (status) return status;
      uint64_t bytes = driver_page_tables_map(context, run_addresses(block, run).start,
                                              (struct range){span.bus_address, span.bus_address + span.bytes},
                                              GPU_PAGE_HOST | GPU_PAGE_WRITABLE | PAGE_IS_BORROWED);
      driver_mask_set(&block->remote, (struct page_run){run.first, run.first + pages_in(bytes)}, true);
      context->counters->remote_bytes += bytes;
      run.first += pages_in(bytes);
      if (bytes < span.bytes && driver_evict(context->driver)) return GPUVP_OUT_OF_MEMORY;
    }
  }
  return GPUVP_OK;
}

struct page_mask driver_shareable_pages(const struct managed_block *block, const struct page_mask *pages) {
  if (block->range->flags & MANAGED_READ_ONLY) return *pages;
  return driver_mask_both(pages, &block->advice[GPUVP_ADVICE_READ_MOSTLY]);
}

// Copies between the store and contiguous frames, for as much of a run as the store gives, which is noted in `held`.
// Returns how many pages that was.
static uint32_t queue_copies(struct managed_block *block, struct page_run run, uint64_t frame, enum backing_use use,
                             struct page_mask *held, enum gpuvp_status *status) {
  struct command_queue *queue = driver_memory_queue(block->range->context->driver);
  struct page_run rest = run;
  struct range bus = {0, 0};
  do {
    struct host_span span = {0};
    if (rest.first < rest.end) *status = hold(block, rest, use, &span);
    if (*status) span.bytes = 0;
    if (!span.bytes || span.bus_address != bus.end) {
      if (bus.start < bus.end && use == BACKING_READ) {
        driver_queue_copy(queue, GPU_SPACE_PHYSICAL, frame, GPU_SPACE_HOST, bus.start, bus.end - bus.start);
      } else if (bus.start < bus.end) {
        driver_queue_copy(queue, GPU_SPACE_HOST, bus.start, GPU_SPACE_PHYSICAL, frame, bus.end - bus.start);
      }
      driver_queue_ring(queue);
      frame += bus.end - bus.start;
      bus.start = span.bus_address;
    }
    bus.end = span.bus_address + span.bytes;
    rest.first += pages_in(span.bytes);
  } while (bus.start < bus.end);
  driver_mask_set(held, (struct page_run){run.first, rest.first}, true);
  return rest.first - run.first;
}

// Pages on their way to the GPU.
struct arrival {
  struct managed_block *block;
  struct page_mask blank, held;
};

// A block's first pages claim a whole frame wherever the policy would give them one, so that it can be coalesced.
static void make_room_for_block(struct managed_block *block) {
  struct gpuvp_driver *driver = block->range->context->driver;
  if (block->list || run_bytes(block->bounds) < MANAGED_BLOCK_BYTES || driver->options.pages == DRIVER_PAGES_BASE)
    return;
  // Where there is plenty of room in the holes of other frames, that is not worth an eviction.
  uint64_t plenty_bytes = larger(2 * MANAGED_BLOCK_BYTES, driver->device.memory_bytes / 16);
  if (driver_ranges_first_fit(&driver->frames.free, MANAGED_BLOCK_BYTES, MANAGED_BLOCK_BYTES)) return;
  if (driver_pages_available_bytes(driver) < plenty_bytes) driver_evict(driver);
}

// Brings the start of a run, and takes it off.
static enum gpuvp_status bring_start(struct arrival *arrival, struct page_run *run, uint64_t flags) {
  struct managed_block *block = arrival->block;
  struct gpuvp_context *context = block->range->context;
  bool is_blank = mask_has(&arrival->blank, run->first);
  struct page_run part = {run->first,
                          (uint32_t)smaller(run->end, driver_mask_find(&arrival->blank, run->first, !is_blank))};
  struct range frames = driver_pages_take(context, run_addresses(block, part), block->range->pages);
  if (frames.start == frames.end) return driver_evict(context->driver);

  enum gpuvp_status status = GPUVP_OK;
  part.end = part.first + pages_in(frames.end - frames.start);
  if (is_blank) {
    driver_queue_fill(driver_memory_queue(context->driver), GPU_SPACE_PHYSICAL, frames.start, run_bytes(part), 0);
  } else {
    part.end = part.first + queue_copies(block, part, frames.start, BACKING_READ, &arrival->held, &status);
  }
  uint64_t filled_bytes = run_bytes(part), address = run_addresses(block, part).start;
  uint64_t bytes = driver_pages_map(context, address, (struct range){frames.start, frames.start + filled_bytes}, flags);
  if (frames.start + bytes < frames.end) driver_pages_give(context, (struct range){frames.start + bytes, frames.end});
  *(is_blank ? &context->counters->zeroed_bytes : &context->counters->to_gpu_bytes) += filled_bytes;
  part.end = run->first += pages_in(bytes);
  driver_mask_set(&block->on_gpu, part, true);
  driver_mask_set(&block->exclusive, part, flags & GPU_PAGE_WRITABLE);
  if (status || bytes == filled_bytes) return status;

  // A table found no room. The pages will be held afresh.
  struct page_mask unmapped = {{0}};
  if (!is_blank) driver_mask_set(&unmapped, (struct page_run){part.end, part.first + pages_in(filled_bytes)}, true);
  driver_queue_drain(driver_memory_queue(context->driver));
  let_go(block, &unmapped, BACKING_READ);
  driver_mask_remove(&arrival->held, &unmapped);
  return driver_evict(context->driver);
}

static enum gpuvp_status bring(struct arrival *arrival, const struct page_mask *pages, uint64_t flags) {
  EACH_RUN (run, pages) {
    while (run.first < run.end) {
      enum gpuvp_status status = bring_start(arrival, &run, flags);
      if (status) return status;
    }
  }
  return GPUVP_OK;
}

struct page_mask driver_blank_pages(const struct managed_block *block, const struct page_mask *pages) {
  const struct managed_range *range = block->range;
  struct page_mask blank = {{0}};
  if (!range->type->is_blank) return blank;
  EACH_RUN (run, pages) {
    for (uint32_t page = run.first; page < run.end; page++) {
      blank.words[page / 64] |= (uint64_t)range->type->is_blank(range->store, store_offset(block, page)) << page % 64;
    }
  }
  return blank;
}

static void set_permission(struct managed_block *block, const struct page_mask *withdrawn, bool writable) {
  EACH_RUN (run, withdrawn) {
    driver_pages_restore(block->range->context, run_addresses(block, run), writable ? GPU_PAGE_WRITABLE : 0);
    driver_mask_set(&block->exclusive, run, writable);
  }
}

enum gpuvp_status driver_migrate_to_gpu(struct managed_block *block, const struct page_mask *pages,
                                        const struct page_mask *written) {
  struct gpuvp_context *context = block->range->context;
  struct page_mask shared = driver_shareable_pages(block, pages), missing = driver_mask_without(pages, &block->on_gpu);
  driver_mask_remove(&shared, written);
  struct page_mask owned = driver_mask_without(pages, &shared), upgraded = {{0}};
  driver_mask_remove(&owned, &block->exclusive);
  if (!driver_mask_is_empty(written)) upgraded = driver_mask_both(&owned, &block->on_gpu);
  struct page_mask moved = missing;
  driver_mask_add(&moved, &upgraded);
  if (driver_mask_is_empty(&moved)) return GPUVP_OK;

  block->batch = context->driver->paging->batch;
  if (!driver_mask_is_empty(&missing)) make_room_for_block(block);
  show(block, &moved, PAGING_TO_GPU);
  driver_unmap_from_process(block, &moved);
  driver_drop_from_gpu(block, &missing);
  for_gpu_pages(block, &upgraded, driver_pages_withdraw);
  set_permission(block, &upgraded, true);

  struct arrival arrival = {.block = block, .blank = driver_blank_pages(block, &missing)};
  owned = driver_mask_without(&missing, &shared);
  shared = driver_mask_both(&missing, &shared);
  enum gpuvp_status status = bring(&arrival, &owned, GPU_PAGE_WRITABLE);
  if (!status) status = bring(&arrival, &shared, 0);
  driver_queue_drain(driver_memory_queue(context->driver));
  let_go(block, &arrival.held, BACKING_READ);
  moved = driver_mask_both(&moved, &block->exclusive);
  outdate(block, &moved);

  missing = driver_mask_both(&missing, &block->on_gpu);
  uint32_t gained_pages = driver_mask_count(&missing, block->bounds);
  context->counters->migrations_to_gpu += gained_pages != 0;
  count_resident(block, gained_pages, 0);
  driver_victims_note(block, gained_pages);
  return status;
}

static enum gpuvp_status copy_out(struct managed_block *block, const struct page_mask *pages, struct page_mask *held) {
  enum gpuvp_status status = GPUVP_OK;
  EACH_RUN (run, pages) {
    while (run.first < run.end && !status) {
      struct range frames =
          driver_page_tables_translate(block->range->context, run_addresses(block, run).start, run_bytes(run));
      struct page_run part = {run.first, run.first + pages_in(frames.end - frames.start)};
      run.first += queue_copies(block, part, frames.start, BACKING_OVERWRITE, held, &status);
    }
  }
  return status;
}

enum gpuvp_status driver_migrate_to_host(struct managed_block *block, const struct page_mask *pages,
                                         const struct page_mask *kept) {
  struct gpuvp_context *context = block->range->context;
  struct page_mask changed = driver_mask_both(pages, &block->exclusive), copied = {{0}};
  enum gpuvp_status status = GPUVP_OK;
  if (!driver_mask_is_empty(&changed)) {
    show(block, &changed, context->driver->paging->is_evicting ? PAGING_EVICTING : PAGING_TO_HOST);
    for_gpu_pages(block, &changed, driver_pages_withdraw);
    status = copy_out(block, &changed, &copied);
    driver_queue_drain(driver_memory_queue(context->driver));
    let_go(block, &copied, BACKING_OVERWRITE);
    context->counters->migrations_to_host += !driver_mask_is_empty(&copied);
    context->counters->to_host_bytes += driver_mask_count(&copied, block->bounds) * GPU_BASE_PAGE_BYTES;
    driver_mask_remove(&changed, &copied);
    set_permission(block, &changed, true);
    copied = driver_mask_both(&copied, kept);
    set_permission(block, &copied, false);
  }
  struct page_mask lost = driver_mask_both(pages, &block->on_gpu);
  driver_mask_remove(&lost, kept);
  driver_mask_remove(&lost, &changed);
  driver_drop_from_gpu(block, &lost);
  return status;
}
