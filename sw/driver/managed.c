// The life of managed ranges and of their blocks.
#include "sw/driver/managed_state.h"

#define FIRST_RANGE_CAPACITY 8u

static void *allocate(const struct gpuvp_context *context, size_t bytes) {
  return context->driver->services.allocate(context->driver->services.system, bytes);
}

static void release(const struct gpuvp_context *context, void *memory, size_t bytes) {
  if (memory) context->driver->services.release(context->driver->services.system, memory, bytes);
}

enum gpuvp_status driver_managed_enter(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  const struct gpuvp_services *services = &driver->services;
  if (context->managed) return GPUVP_OK;
  if (!services->run_in_background || !services->map_in_process || !services->unmap_from_process ||
      !services->allocate_uncleared_dma || !services->free_memory_bytes) {
    return GPUVP_UNSUPPORTED;
  }
  struct managed_space *space = driver->paging || driver_faults_start(driver) ? allocate(context, sizeof *space) : NULL;
  if (!space) return GPUVP_OUT_OF_MEMORY;
  space->context = context;
  space->allocations.services = space->pool_spaces[0].services = space->pool_spaces[1].services = services;
  space->next = driver->paging->spaces;
  driver->paging->spaces = context->managed = space;
  return GPUVP_OK;
}

// The place of the first range that ends after the address.
static uint32_t place_of(const struct managed_space *space, uint64_t address) {
  uint32_t low = 0, high = space->range_count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (space->ranges[middle]->pages.end > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

struct managed_range *driver_managed_find(const struct gpuvp_context *context, uint64_t address) {
  const struct managed_space *space = context->managed;
  if (!space) return NULL;
  uint32_t place = place_of(space, address);
  return place < space->range_count && space->ranges[place]->pages.start <= address ? space->ranges[place] : NULL;
}

bool driver_managed_overlaps(const struct gpuvp_context *context, struct range addresses) {
  const struct managed_space *space = context->managed;
  uint32_t place = space ? place_of(space, addresses.start) : 0;
  return space && place < space->range_count && space->ranges[place]->pages.start < addresses.end;
}

bool driver_managed_holds(const struct gpuvp_context *context, uint64_t address, uint64_t bytes) {
  const struct managed_range *range = driver_managed_find(context, address);
  if (!range || !is_anonymous(range)) return range && range_holds(range->pages, address, bytes);
  return driver_ranges_hold(&context->managed->allocations, address, bytes);
}

uint64_t driver_managed_address(const struct managed_range *range) { return range->pages.start; }

void *driver_managed_store(const struct managed_range *range, const struct backing_type *type) {
  return range->type == type ? range->store : NULL;
}

static uint64_t block_number(struct range pages, uint64_t address) {
  return address / MANAGED_BLOCK_BYTES - pages.start / MANAGED_BLOCK_BYTES;
}

static uint64_t block_count(struct range pages) { return block_number(pages, pages.end - 1) + 1; }

static size_t range_struct_bytes(struct range pages) {
  return sizeof(struct managed_range) + block_count(pages) * sizeof(struct managed_block *);
}

struct page_run driver_managed_next_run(struct range *addresses) {
  uint64_t start = addresses->start;
  addresses->start = smaller(addresses->end, round_down(start, MANAGED_BLOCK_BYTES) + MANAGED_BLOCK_BYTES);
  return (struct page_run){page_in_block(start), page_in_block(addresses->start - 1) + 1};
}

struct managed_block *driver_managed_used_block(const struct managed_range *range, uint64_t address) {
  return range->blocks[block_number(range->pages, address)];
}

struct managed_block *driver_managed_block(struct managed_range *range, uint64_t address) {
  struct managed_block *block = driver_managed_used_block(range, address);
  if (block) return block;
  block = allocate(range->context, sizeof *block);
  if (!block) return NULL;
  block->range = range;
  block->address = round_down(address, MANAGED_BLOCK_BYTES);
  block->bounds =
      driver_managed_next_run(&(struct range){larger(block->address, range->pages.start), range->pages.end});
  return range->blocks[block_number(range->pages, address)] = block;
}

static bool list_range(struct managed_space *space, struct managed_range *range) {
  if (space->range_count == space->range_capacity) {
    uint32_t capacity = space->range_capacity ? 2 * space->range_capacity : FIRST_RANGE_CAPACITY;
    struct managed_range **ranges = (struct managed_range **)allocate(space->context, capacity * sizeof(void *));
    if (!ranges) return false;
    for (uint32_t i = 0; i < space->range_count; i++) ranges[i] = space->ranges[i];
    release(space->context, (void *)space->ranges, space->range_capacity * sizeof(void *));
    space->ranges = ranges;
    space->range_capacity = capacity;
  }
  uint32_t place = space->range_count++;
  for (; place && space->ranges[place - 1]->pages.start > range->pages.start; place--) {
    space->ranges[place] = space->ranges[place - 1];
  }
  space->ranges[place] = range;
  return true;
}

// A range has whole blocks of the heap to itself.
static void release_addresses(struct gpuvp_context *context, struct range pages, uint32_t flags) {
  if (flags & MANAGED_ADOPTED) return;
  driver_addresses_release(context, (struct range){pages.start, round_up(pages.end, MANAGED_BLOCK_BYTES)});
}

enum gpuvp_status driver_managed_create_at(struct gpuvp_context *context, uint64_t address, uint64_t bytes,
                                           uint32_t flags, const struct backing_type *type, void *store,
                                           struct managed_range **range) {
  if (!bytes) return GPUVP_INVALID_VALUE;
  if (bytes > GPUVP_HEAP_END - GPUVP_HEAP_START) return GPUVP_OUT_OF_MEMORY;
  enum gpuvp_status status = driver_managed_enter(context);
  if (status) return status;
  if (!address) address = driver_addresses_reserve(context, round_up(bytes, MANAGED_BLOCK_BYTES)).start;
  if (!address) return GPUVP_OUT_OF_MEMORY;

  struct range pages = {address, address + round_up(bytes, GPU_BASE_PAGE_BYTES)};
  struct managed_range *made = allocate(context, range_struct_bytes(pages));
  if (made) *made = (struct managed_range){context, pages, flags, type, store};
  if (!made || !list_range(context->managed, made)) {
    release(context, made, range_struct_bytes(pages));
    release_addresses(context, pages, flags);
    return GPUVP_OUT_OF_MEMORY;
  }
  *range = made;
  return GPUVP_OK;
}

enum gpuvp_status driver_managed_create(struct gpuvp_context *context, uint64_t bytes, uint32_t flags,
                                        const struct backing_type *type, void *store, struct managed_range **range) {
  return driver_managed_create_at(context, 0, bytes, flags, type, store, range);
}

static void drop_blocks(struct managed_range *range) {
  for (uint64_t number = 0; number < block_count(range->pages); number++) {
    struct managed_block *block = range->blocks[number];
    if (!block) continue;
    struct page_mask all = driver_mask_of(block->bounds);
    driver_unmap_from_process(block, &all);
    driver_drop_from_gpu(block, &all);
    struct paging *paging = range->context->driver->paging;
    if (paging->copied_block == block) paging->copied_block = NULL;
    range->blocks[number] = NULL;
    release(range->context, block, sizeof *block);
  }
}

void driver_managed_discard(struct managed_range *range, uint32_t flags) {
  driver_memory_lock(range->context->driver);
  drop_blocks(range);
  range->flags = flags;
  driver_memory_unlock(range->context->driver);
}

void driver_managed_destroy(struct managed_range *range) {
  struct gpuvp_context *context = range->context;
  struct managed_space *space = context->managed;
  driver_memory_lock(context->driver);
  drop_blocks(range);
  for (uint32_t place = place_of(space, range->pages.start); place + 1 < space->range_count; place++) {
    space->ranges[place] = space->ranges[place + 1];
  }
  space->range_count--;
  driver_memory_unlock(context->driver);
  if (range->type->destroy) range->type->destroy(range->store);
  release_addresses(context, range->pages, range->flags);
  release(context, range, range_struct_bytes(range->pages));
}

enum gpuvp_status driver_managed_flush(struct managed_range *range) {
  enum gpuvp_status first_failure = GPUVP_OK;
  driver_memory_lock(range->context->driver);
  for (uint64_t number = 0; number < block_count(range->pages); number++) {
    struct managed_block *block = range->blocks[number];
    if (!block) continue;
    struct page_mask changed = block->exclusive;
    enum gpuvp_status status = driver_migrate_to_host(block, &changed, &changed);
    if (!first_failure) first_failure = status;
  }
  driver_trace(range->context->driver, DRIVER_SIGNAL_PAGING, PAGING_IDLE);
  driver_memory_unlock(range->context->driver);
  return first_failure;
}

void driver_managed_revoke(struct managed_range *range, uint64_t offset, uint64_t bytes) {
  uint64_t start = range->pages.start + offset;
  for (struct range rest = {start, smaller(start + bytes, range->pages.end)}; rest.start < rest.end;) {
    struct managed_block *block = driver_managed_used_block(range, rest.start);
    struct page_run run = driver_managed_next_run(&rest);
    if (!block || !driver_mask_count(&block->in_process, run)) continue;
    struct page_mask pages = driver_mask_of(run);
    driver_unmap_from_process(block, &pages);
  }
}

void driver_managed_close(struct gpuvp_context *context) {
  struct managed_space *space = context->managed;
  struct gpuvp_driver *driver = context->driver;
  if (!space) return;
  while (space->range_count) {
    struct managed_range *range = space->ranges[space->range_count - 1];
    if (range->flags & MANAGED_WRITE_BACK && driver_managed_flush(range) && driver->services.report) {
      driver->services.report(driver->services.system, context->process, range->pages.start,
                              "the GPU's changes could not be written back");
    }
    driver_managed_destroy(range);
  }
  for (const struct range *each = driver_ranges_next(&space->allocations, 0); each;
       each = driver_ranges_next(&space->allocations, each->end)) {
    driver->paging->promised_bytes -= each->end - each->start;
  }
  driver_ranges_clear(&space->allocations);
  driver_ranges_clear(&space->pool_spaces[0]);
  driver_ranges_clear(&space->pool_spaces[1]);

  driver_memory_lock(driver);
  struct managed_space **link = &driver->paging->spaces;
  while (*link != space) link = &(*link)->next;
  *link = space->next;
  context->managed = NULL;
  driver_memory_unlock(driver);
  release(context, (void *)space->ranges, space->range_capacity * sizeof(void *));
  release(context, space, sizeof *space);
}
