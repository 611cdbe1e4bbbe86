// What a program says of its managed memory: where pages should be from now on, and where they should go now.
#include "sw/driver/managed_state.h"
#include "sw/driver/requests.h"

// Its stream waits until it is done.
struct prefetch {
  struct prefetch *next;
  struct gpuvp_context *context;
  struct range rest;
  bool to_host;
  uint64_t fence;
};

static struct page_mask host_pages(const struct managed_block *block, const struct page_mask *pages) {
  struct page_mask blank = driver_blank_pages(block, pages);
  return driver_mask_without(pages, &blank);
}

// Only anonymous pages stay in place for the GPU, and copies of read-mostly ones are better than a mapping.
static struct page_mask mappable_pages(const struct managed_block *block, const struct page_mask *pages,
                                       enum gpuvp_advice advice) {
  struct page_mask mappable = driver_mask_both(pages, &block->advice[advice]);
  if (!is_anonymous(block->range)) return (struct page_mask){{0}};
  driver_mask_remove(&mappable, &block->on_gpu);
  driver_mask_remove(&mappable, &block->advice[GPUVP_ADVICE_READ_MOSTLY]);
  driver_mask_remove(&mappable, &block->advice[GPUVP_ADVICE_PREFER_GPU]);
  return mappable;
}

static struct page_mask accessed_host_pages(const struct managed_block *block, const struct page_mask *pages) {
  struct page_mask accessed = mappable_pages(block, pages, GPUVP_ADVICE_ACCESSED_BY_GPU);
  return host_pages(block, &accessed);
}

struct page_mask driver_pages_to_leave(const struct managed_block *block, const struct page_mask *pages) {
  struct page_mask left = mappable_pages(block, pages, GPUVP_ADVICE_PREFER_HOST);
  struct page_mask accessed = accessed_host_pages(block, pages);
  driver_mask_add(&left, &accessed);
  return left;
}

// If that fails, the pages only fault.
void driver_keep_access(struct managed_block *block, const struct page_mask *pages) {
  struct page_mask accessed = accessed_host_pages(block, pages);
  driver_map_remotely(block, &accessed);
}

void driver_forget_advice(struct managed_range *range, struct range addresses) {
  while (addresses.start < addresses.end) {
    struct managed_block *block = driver_managed_used_block(range, addresses.start);
    struct page_run run = driver_managed_next_run(&addresses);
    if (!block) continue;
    for (unsigned advice = 0; advice < GPUVP_ADVICE_KINDS; advice++)
      driver_mask_set(&block->advice[advice], run, false);
    struct page_mask pages = driver_mask_of(run), remote = driver_mask_both(&block->remote, &pages);
    driver_drop_from_gpu(block, &remote);
  }
}

static void note_advice(struct managed_block *block, struct page_run run, enum gpuvp_advice advice, bool value) {
  static const uint8_t opposites[GPUVP_ADVICE_KINDS] = {
      [GPUVP_ADVICE_PREFER_GPU] = GPUVP_ADVICE_PREFER_HOST,
      [GPUVP_ADVICE_PREFER_HOST] = GPUVP_ADVICE_PREFER_GPU,
      [GPUVP_ADVICE_PREFETCHED_TO_GPU] = GPUVP_ADVICE_PREFETCHED_TO_HOST,
      [GPUVP_ADVICE_PREFETCHED_TO_HOST] = GPUVP_ADVICE_PREFETCHED_TO_GPU};
  driver_mask_set(&block->advice[advice], run, value);
  if (opposites[advice]) driver_mask_set(&block->advice[opposites[advice]], run, false);
}

// Mappings over the link follow the advice at once. Nothing migrates.
static void follow_advice(struct managed_block *block, struct page_run run) {
  struct page_mask pages = driver_mask_of(run), unwanted = driver_mask_both(&block->remote, &pages);
  struct page_mask left = driver_pages_to_leave(block, &unwanted);
  driver_mask_remove(&unwanted, &left);
  driver_drop_from_gpu(block, &unwanted);
  driver_keep_access(block, &pages);
}

// The range that holds all of what a request names, or NULL.
static struct managed_range *named_range(const struct gpuvp_context *context, uint64_t address, uint64_t bytes) {
  struct managed_range *range = driver_managed_find(context, address);
  return bytes && driver_managed_holds(context, address, bytes) && !(range->flags & MANAGED_DEVICE_ONLY) ? range : NULL;
}

static enum gpuvp_status advise(struct managed_range *range, struct range rest, enum gpuvp_advice advice, bool value) {
  while (rest.start < rest.end) {
    struct managed_block *block = driver_managed_block(range, rest.start);
    struct page_run run = driver_managed_next_run(&rest);
    if (!block) return GPUVP_OUT_OF_MEMORY;
    note_advice(block, run, advice, value);
    if (advice < GPUVP_ADVICE_PREFETCHED_TO_GPU) follow_advice(block, run);
  }
  return GPUVP_OK;
}

enum gpuvp_status driver_advise(struct gpuvp_context *context, struct gpuvp_advise_request *request) {
  struct managed_range *range = named_range(context, request->address, request->bytes);
  if (!range || request->advice >= GPUVP_ADVICE_PREFETCHED_TO_GPU) return GPUVP_INVALID_VALUE;
  driver_memory_lock(context->driver);
  context->driver->paging->batch++;
  enum gpuvp_status status = advise(range, (struct range){request->address, request->address + request->bytes},
                                    request->advice, request->holds);
  driver_memory_unlock(context->driver);
  return status;
}

enum gpuvp_status driver_describe_managed(struct gpuvp_context *context, struct gpuvp_managed_range_request *request) {
  const struct managed_range *range = named_range(context, request->address, request->bytes);
  if (!range) return GPUVP_INVALID_VALUE;
  request->advice = (1u << GPUVP_ADVICE_KINDS) - 1;
  for (struct range rest = {request->address, request->address + request->bytes}; rest.start < rest.end;) {
    const struct managed_block *block = driver_managed_used_block(range, rest.start);
    struct page_run run = driver_managed_next_run(&rest);
    for (unsigned advice = 0; advice < GPUVP_ADVICE_KINDS; advice++) {
      if (!block || driver_mask_find(&block->advice[advice], run.first, false) < run.end)
        request->advice &= ~(1u << advice);
    }
  }
  return GPUVP_OK;
}

enum gpuvp_status driver_prefetch(struct gpuvp_context *context, struct gpuvp_prefetch_request *request) {
  struct gpuvp_driver *driver = context->driver;
  if (request->flags & ~GPUVP_PREFETCH_TO_HOST) return GPUVP_UNSUPPORTED;
  struct managed_range *range = named_range(context, request->address, request->bytes);
  struct command_queue *queue = range ? driver_context_queue(context, request->queue) : NULL;
  if (!queue) return GPUVP_INVALID_VALUE;
  struct range addresses = {request->address, request->address + request->bytes};
  bool to_host = request->flags & GPUVP_PREFETCH_TO_HOST;
  enum gpuvp_status status =
      advise(range, addresses, to_host ? GPUVP_ADVICE_PREFETCHED_TO_HOST : GPUVP_ADVICE_PREFETCHED_TO_GPU, true);
  struct prefetch *prefetch = status ? NULL : driver->services.allocate(driver->services.system, sizeof *prefetch);
  if (!prefetch) return GPUVP_OUT_OF_MEMORY;

  *prefetch = (struct prefetch){NULL, context, addresses, to_host, driver_stream_hold(context, queue)};
  struct prefetch **link = &driver->paging->prefetches;
  while (*link) link = &(*link)->next;
  *link = prefetch;
  driver_faults_wake_worker(driver);
  return GPUVP_OK;
}

static struct prefetch **due_prefetch(const struct gpuvp_driver *driver) {
  struct prefetch **link = &driver->paging->prefetches;
  while (*link && !driver_stream_passed((*link)->context, (*link)->fence)) link = &(*link)->next;
  return link;
}

static void remove_prefetch(const struct gpuvp_driver *driver, struct prefetch **link) {
  struct prefetch *prefetch = *link;
  *link = prefetch->next;
  driver->services.release(driver->services.system, prefetch, sizeof *prefetch);
}

// A prefetch is a hint, so one that fails just ends.
static bool prefetch_block(struct gpuvp_driver *driver, struct prefetch *prefetch) {
  struct managed_range *range = driver_managed_find(prefetch->context, prefetch->rest.start);
  struct managed_block *block = range ? driver_managed_block(range, prefetch->rest.start) : NULL;
  if (!block) return false;
  struct page_mask pages = driver_mask_of(driver_managed_next_run(&prefetch->rest)), none = {{0}};
  struct page_mask bounds = driver_mask_of(block->bounds);
  pages = driver_mask_both(&pages, &bounds);
  driver->paging->batch++;
  return !(prefetch->to_host ? driver_bring_to_host : driver_migrate_to_gpu)(block, &pages, &none);
}

bool driver_prefetch_step(struct gpuvp_driver *driver) {
  if (!*due_prefetch(driver)) return false;
  driver_memory_lock(driver);
  struct prefetch **link = due_prefetch(driver), *prefetch = *link;
  if (prefetch && (!prefetch_block(driver, prefetch) || prefetch->rest.start == prefetch->rest.end)) {
    driver_queue_drain(driver_memory_queue(driver));
    driver_stream_release(prefetch->context, prefetch->fence);
    remove_prefetch(driver, link);
  }
  driver_trace(driver, DRIVER_SIGNAL_PAGING, PAGING_IDLE);
  driver_memory_unlock(driver);
  return true;
}

void driver_prefetches_drop(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  if (!context->managed) return;
  driver_memory_lock(driver);
  for (struct prefetch **link = &driver->paging->prefetches; *link;) {
    if ((*link)->context == context) {
      remove_prefetch(driver, link);
    } else {
      link = &(*link)->next;
    }
  }
  driver_memory_unlock(driver);
}
