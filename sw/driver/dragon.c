// DRAGON (Markthub, Belviranli, Lee, Vetter and Matsuoka, SC18): a managed range whose backing store is a file in the
// page cache. GPU memory thus caches host memory, which caches NVMe.
#include "sw/driver/page_cache.h"
#include "sw/driver/requests.h"
#include "sw/driver/streams.h"

#define KNOWN_FLAGS (GPUVP_FILE_READ | GPUVP_FILE_WRITE | GPUVP_FILE_EMPTY | GPUVP_FILE_VOLATILE | GPUVP_FILE_KEEP)
#define BLOCK_CLUSTERS (MANAGED_BLOCK_BYTES / CACHE_CLUSTER_BYTES)

// A block of which the GPU has wanted more pages than this is taken to be used densely.
enum { DENSE_PAGES = 4 * CLUSTER_PAGES };

struct mapped_block {
  uint16_t written[BLOCK_CLUSTERS];  // a bit for each page that the page cache has been given
  bool came_whole;
};

struct mapping {
  struct gpuvp_context *context;
  struct managed_range *range;
  struct cached_file *file;
  uint64_t bytes;
  uint32_t flags;
  bool file_is_writable;
  bool has_refused_changes;  // of the GPU's, since the last flush
  bool is_settled;           // the program has been told how its last flush went
  struct mapped_block *blocks;
};

static bool is_writable(uint32_t flags) { return flags & (GPUVP_FILE_WRITE | GPUVP_FILE_VOLATILE); }
static bool is_durable(uint32_t flags) { return flags & GPUVP_FILE_WRITE && !(flags & GPUVP_FILE_VOLATILE); }

static bool reads_old_contents(uint32_t flags) {
  return flags & GPUVP_FILE_READ && !(flags & (GPUVP_FILE_EMPTY | GPUVP_FILE_VOLATILE));
}

static uint32_t range_flags(uint32_t flags) {
  if (flags & GPUVP_FILE_VOLATILE) return MANAGED_EVICT_LAST;
  return flags & GPUVP_FILE_WRITE ? MANAGED_WRITE_BACK : MANAGED_READ_ONLY;
}

static size_t block_table_bytes(const struct mapping *mapping) {
  return (mapping->bytes + MANAGED_BLOCK_BYTES - 1) / MANAGED_BLOCK_BYTES * sizeof *mapping->blocks;
}

static uint16_t *written_pages(const struct mapping *mapping, uint64_t offset) {
  return &mapping->blocks[offset / MANAGED_BLOCK_BYTES].written[offset / CACHE_CLUSTER_BYTES % BLOCK_CLUSTERS];
}

static void mark_written(const struct mapping *mapping, uint64_t offset, uint64_t bytes, bool written) {
  for (uint64_t end = offset + bytes; offset < end; offset = cluster_start(offset) + CACHE_CLUSTER_BYTES) {
    uint16_t *word = written_pages(mapping, offset), pages = cluster_pages(offset, end);
    *word = written ? *word | pages : *word & (uint16_t)~pages;
  }
}

// What the page cache asks of a mapping.

static uint16_t stored_pages(void *owner, uint64_t offset) {
  const struct mapping *mapping = owner;
  return reads_old_contents(mapping->flags) ? UINT16_MAX : *written_pages(mapping, offset);
}

static void revoke(void *owner, uint64_t offset, uint64_t bytes) {
  const struct mapping *mapping = owner;
  if (mapping->range) driver_managed_revoke(mapping->range, offset, bytes);
}

// What a managed range asks of its store.

static enum gpuvp_status hold(void *store, uint64_t offset, uint64_t bytes, enum backing_use use,
                              struct host_span *span) {
  struct mapping *mapping = store;
  enum gpuvp_status status;
  while ((status = gpuvp_cache_hold(mapping->file, offset, bytes, use, span)) == GPUVP_NOT_READY) {
    gpuvp_cache_wait(mapping->file->cache);
  }
  mapping->has_refused_changes |= status && use == BACKING_OVERWRITE;
  return status;
}

static void let_go(void *store, uint64_t offset, uint64_t bytes, enum backing_use use) {
  const struct mapping *mapping = store;
  if (use != BACKING_READ) mark_written(mapping, offset, bytes, true);
  gpuvp_cache_let_go(mapping->file, offset, bytes, use);
}

static bool is_blank(void *store, uint64_t offset) {
  const struct mapping *mapping = store;
  return offset >= mapping->file->bytes || !(stored_pages(store, offset) & cluster_pages(offset, offset + 1));
}

static bool expect(void *store, uint64_t offset, uint64_t bytes) {
  return gpuvp_cache_expect(((struct mapping *)store)->file, offset, bytes);
}

// A lone touch gets its page and a few get their clusters. Dense use, or a scan that reaches it, gets the block.
static enum driver_transfer adapt(const struct mapping *mapping, uint64_t block, uint32_t pages) {
  if (pages > DENSE_PAGES || (block && mapping->blocks[block - 1].came_whole)) return DRIVER_TRANSFER_BLOCK;
  return pages > 1 ? DRIVER_TRANSFER_CLUSTER : DRIVER_TRANSFER_PAGE;
}

static uint64_t grain(void *store, uint64_t block_offset, uint32_t faulted_pages, uint32_t resident_pages) {
  const struct mapping *mapping = store;
  struct driver_counters *counters = mapping->context->counters;
  uint64_t block = block_offset / MANAGED_BLOCK_BYTES;
  enum driver_transfer transfer = mapping->context->driver->options.dragon_transfers;
  if (transfer == DRIVER_TRANSFER_ADAPTIVE) transfer = adapt(mapping, block, faulted_pages + resident_pages);
  mapping->blocks[block].came_whole = transfer == DRIVER_TRANSFER_BLOCK;
  switch (transfer) {
  case DRIVER_TRANSFER_PAGE: counters->dragon_page_transfers++; return GPUVP_HOST_PAGE_BYTES;
  case DRIVER_TRANSFER_CLUSTER: counters->dragon_cluster_transfers++; return CACHE_CLUSTER_BYTES;
  default: counters->dragon_block_transfers++; return MANAGED_BLOCK_BYTES;
  }
}

// Changes that are due on the disk stay, so that they get there even if the GPU's newer ones never do.
static void outdate(void *store, uint64_t offset, uint64_t bytes) {
  const struct mapping *mapping = store;
  bool is_volatile = mapping->flags & GPUVP_FILE_VOLATILE;
  if (is_volatile) mark_written(mapping, offset, bytes, false);
  gpuvp_cache_forget(mapping->file, offset, bytes, is_volatile);
}

static void drop_pages(struct cached_file *file) {
  while (!gpuvp_cache_drop(file) && gpuvp_cache_wait(file->cache)) continue;
}

static bool sync_file(const struct mapping *mapping) {
  const struct gpuvp_services *services = &mapping->context->driver->services;
  bool synced = gpuvp_cache_sync(mapping->file);
  services->file_changed(services->system, mapping->file);
  return synced && !mapping->has_refused_changes;
}

static void close_file(const struct mapping *mapping, bool lost_changes) {
  const struct gpuvp_services *services = &mapping->context->driver->services;
  drop_pages(mapping->file);
  gpuvp_cache_count_mapping(mapping->file->cache, -1);
  services->close_file(services->system, mapping->file, lost_changes);
}

static void destroy(void *store) {
  struct mapping *mapping = store;
  const struct gpuvp_services *services = &mapping->context->driver->services;
  mapping->range = NULL;
  if (mapping->file) close_file(mapping, !mapping->is_settled && is_durable(mapping->flags) && !sync_file(mapping));
  if (mapping->blocks) services->release(services->system, mapping->blocks, block_table_bytes(mapping));
  services->release(services->system, mapping, sizeof *mapping);
}

static const struct backing_type file_backing = {.hold = hold,
                                                 .let_go = let_go,
                                                 .is_blank = is_blank,
                                                 .expect = expect,
                                                 .grain = grain,
                                                 .outdate = outdate,
                                                 .destroy = destroy};

// The requests.

// Makes the request's file the mapping's, in place of any that it had. A writable one must hold the whole mapping.
static bool open_file(struct mapping *mapping, const struct gpuvp_file_request *request) {
  static const struct cached_file_hooks hooks = {.stored_pages = stored_pages, .revoke = revoke};
  const struct gpuvp_services *services = &mapping->context->driver->services;
  bool writable = is_writable(request->flags);
  struct cached_file *file =
      services->open_file(services->system, mapping->context->process, request->descriptor, mapping->bytes, writable);
  if (!file) return false;
  if (writable && file->bytes < mapping->bytes) {
    services->close_file(services->system, file, false);
    return false;
  }
  if (mapping->file) close_file(mapping, false);
  file->hooks = &hooks;
  file->owner = mapping;
  gpuvp_cache_count_mapping(file->cache, 1);
  mapping->file = file;
  mapping->file_is_writable = writable;
  return true;
}

static void set_flags(struct mapping *mapping, uint32_t flags) {
  mapping->flags = flags;
  mapping->file->keeps_changes = flags & (GPUVP_FILE_VOLATILE | GPUVP_FILE_KEEP);
}

static enum gpuvp_status check_flags(uint32_t flags) {
  if (flags & ~KNOWN_FLAGS) return GPUVP_UNSUPPORTED;
  return flags & GPUVP_FILE_READ || is_writable(flags) ? GPUVP_OK : GPUVP_INVALID_VALUE;
}

static enum gpuvp_status build_mapping(struct mapping *mapping, const struct gpuvp_file_request *request) {
  const struct gpuvp_services *services = &mapping->context->driver->services;
  mapping->blocks = services->allocate(services->system, block_table_bytes(mapping));
  if (!mapping->blocks) return GPUVP_OUT_OF_MEMORY;
  if (!open_file(mapping, request)) return GPUVP_STORAGE_ERROR;
  set_flags(mapping, request->flags);
  return driver_managed_create(mapping->context, mapping->bytes, range_flags(request->flags), &file_backing, mapping,
                               &mapping->range);
}

enum gpuvp_status driver_map_file(struct gpuvp_context *context, struct gpuvp_file_request *request) {
  const struct gpuvp_services *services = &context->driver->services;
  enum gpuvp_status status = services->open_file ? check_flags(request->flags) : GPUVP_UNSUPPORTED;
  if (status || !request->bytes) return status ? status : GPUVP_INVALID_VALUE;
  if (request->bytes > GPUVP_HEAP_END - GPUVP_HEAP_START) return GPUVP_OUT_OF_MEMORY;
  struct mapping *mapping = services->allocate(services->system, sizeof *mapping);
  if (!mapping) return GPUVP_OUT_OF_MEMORY;
  *mapping = (struct mapping){.context = context, .bytes = request->bytes};
  status = build_mapping(mapping, request);
  if (status) {
    mapping->is_settled = true;
    destroy(mapping);
  } else {
    request->address = driver_managed_address(mapping->range);
  }
  return status;
}

static struct mapping *find_mapping(const struct gpuvp_context *context, uint64_t address) {
  const struct managed_range *range = driver_managed_find(context, address);
  return range && driver_managed_address(range) == address ? driver_managed_store(range, &file_backing) : NULL;
}

// What a kernel wrote before it faulted is saved too.
static enum gpuvp_status flush(struct mapping *mapping) {
  driver_context_drain(mapping->context);
  if (is_durable(mapping->flags)) {
    mapping->has_refused_changes = false;
    enum gpuvp_status status = driver_managed_flush(mapping->range);
    if (!sync_file(mapping) || status) return GPUVP_STORAGE_ERROR;
  }
  return mapping->context->queue.fault;
}

enum gpuvp_status driver_flush_file(struct gpuvp_context *context, struct gpuvp_file_request *request) {
  struct mapping *mapping = find_mapping(context, request->address);
  return mapping ? flush(mapping) : GPUVP_INVALID_VALUE;
}

enum gpuvp_status driver_unmap_file(struct gpuvp_context *context, struct gpuvp_file_request *request) {
  struct mapping *mapping = find_mapping(context, request->address);
  if (!mapping) return GPUVP_INVALID_VALUE;
  enum gpuvp_status status = flush(mapping);
  mapping->is_settled = true;
  driver_managed_destroy(mapping->range);
  return status;
}

enum gpuvp_status driver_remap_file(struct gpuvp_context *context, struct gpuvp_file_request *request) {
  struct mapping *mapping = find_mapping(context, request->address);
  enum gpuvp_status status = mapping ? check_flags(request->flags) : GPUVP_INVALID_VALUE;
  if (!status) status = flush(mapping);
  if (status) return status;
  if (is_writable(request->flags) && !mapping->file_is_writable && !open_file(mapping, request)) {
    return GPUVP_STORAGE_ERROR;
  }
  driver_managed_discard(mapping->range, range_flags(request->flags));

  // Cached pages can stay if they are the file's true contents, and those are still wanted.
  bool were_true = mapping->flags & (GPUVP_FILE_READ | GPUVP_FILE_EMPTY) && !(mapping->flags & GPUVP_FILE_VOLATILE);
  uint32_t flags = request->flags & ~GPUVP_FILE_EMPTY;
  if (!were_true || !reads_old_contents(flags)) drop_pages(mapping->file);
  __builtin_memset(mapping->blocks, 0, block_table_bytes(mapping));
  set_flags(mapping, flags);
  return GPUVP_OK;
}
