// How the page cache's users get at pages, and what it reads ahead for them.
#include "sw/driver/clusters.h"

#define WINDOWS_IN_CACHE 8  // a larger window would be evicted before it was used

struct page_cache *gpuvp_cache_start(const struct gpuvp_services *services, const struct driver_options *options) {
  struct page_cache *cache = services->allocate(services->system, sizeof *cache);
  if (!cache) return NULL;
  cache->services = *services;
  cache->options = *options;
  cache->counters = services->counters ? services->counters(services->system, NULL) : NULL;
  if (!cache->counters) cache->counters = &cache->unread_counters;
  if (driver_nvme_start(&cache->nvme, &cache->services)) return cache;
  services->release(services->system, cache, sizeof *cache);
  return NULL;
}

void gpuvp_cache_stop(struct page_cache *cache) {
  driver_nvme_stop(&cache->nvme);
  cache->services.release(cache->services.system, cache, sizeof *cache);
}

// Those of a cluster's pages whose bytes come from the disk.
static uint16_t stored_pages(const struct cached_file *file, uint64_t start) {
  uint16_t pages = cluster_pages(start, file->bytes);
  return pages && file->hooks ? pages & file->hooks->stored_pages(file->owner, start) : pages;
}

// The window starts at twice the run that was asked for, and doubles for as long as the file is read in order.
static void read_ahead(struct cached_file *file, uint64_t offset, uint64_t run_bytes) {
  uint64_t doubled = 2 * larger(larger(file->window_bytes, run_bytes), CACHE_CLUSTER_BYTES);
  uint64_t share = driver_cache_capacity(file->cache) / WINDOWS_IN_CACHE * CACHE_CLUSTER_BYTES;
  file->window_bytes = smaller(smaller(doubled, share), file->cache->options.read_ahead_bytes);
  offset = cluster_start(offset + CACHE_CLUSTER_BYTES - 1);
  uint64_t end = smaller(offset + file->window_bytes, file->bytes);
  if (file->ahead_end > offset && file->ahead_end < end + CACHE_CLUSTER_BYTES) offset = file->ahead_end;
  for (; offset < end; offset += CACHE_CLUSTER_BYTES) {
    uint16_t pages = stored_pages(file, offset);
    if (!pages || driver_cluster_find(file, offset)) continue;
    struct cluster *cluster = driver_cluster_create(file, offset, true);
    if (!cluster) break;
    cluster->to_read = pages;
    driver_cluster_place(cluster);
  }
  file->ahead_end = offset;
}

// Looking at the page before lets several readers each be in order.
static bool is_in_order(const struct cached_file *file, uint64_t offset) {
  if (!offset || offset == file->demand_end) return true;
  const struct cluster *cluster = driver_cluster_find(file, offset - 1);
  return cluster && (cluster->valid | cluster->to_read | cluster->in_flight) & cluster_pages(offset - 1, offset);
}

// Queues the reads that a run lacks. Returns whether it lacks none.
static bool demand(struct cached_file *file, uint64_t offset, uint64_t end) {
  bool ready = true, missed = false, was_read_ahead = false, in_order = is_in_order(file, offset);
  file->demand_end = end;
  bool whole_clusters = in_order && file->cache->options.read_ahead_bytes;
  for (uint64_t at = offset; at < end; at = cluster_start(at) + CACHE_CLUSTER_BYTES) {
    uint16_t stored = stored_pages(file, cluster_start(at)), pages = cluster_pages(at, end) & stored;
    if (!pages) continue;
    struct cluster *cluster = driver_cluster_find(file, at);
    if (!cluster) cluster = driver_cluster_create(file, at, false);
    if (!cluster) return false;
    uint16_t lacking = (uint16_t)~(cluster->valid | cluster->to_read | cluster->in_flight | cluster->unreadable);
    if (pages & lacking) {
      missed = true;
      cluster->to_read |=
          lacking & ~cluster->overwritten & (whole_clusters ? cluster_pages(at, UINT64_MAX) & stored : pages);
    }
    ready &= !(pages & ~(cluster->valid | cluster->unreadable));
    was_read_ahead |= cluster->is_ahead;
    cluster->is_ahead = false;
    driver_cluster_place(cluster);
  }
  if (was_read_ahead || (missed && in_order)) {
    read_ahead(file, end, end - offset);
  } else if (missed) {
    file->window_bytes = 0;
  }
  return ready;
}

bool gpuvp_cache_expect(struct cached_file *file, uint64_t offset, uint64_t bytes) {
  bool ready = demand(file, offset, offset + bytes);
  driver_cache_start_io(file->cache);
  return ready;
}

static enum gpuvp_status fill(struct cluster *cluster, uint16_t pages) {
  uint16_t lacking = pages & (uint16_t)~cluster->valid;
  if (!lacking) return GPUVP_OK;
  if (lacking & cluster->unreadable) {
    cluster->unreadable &= (uint16_t)~lacking;  // so that the next access tries again
    return GPUVP_FAULT_STORAGE;
  }
  if (lacking & (stored_pages(cluster->file, cluster->offset) | cluster->in_flight)) return GPUVP_NOT_READY;
  for (uint64_t page = 0; page < CLUSTER_PAGES; page++) {
    if (lacking >> page & 1) __builtin_memset(cluster->memory + page * GPUVP_HOST_PAGE_BYTES, 0, GPUVP_HOST_PAGE_BYTES);
  }
  cluster->valid |= lacking;
  return GPUVP_OK;
}

// The pages before the first that is unreadable, or that one alone.
static uint64_t readable_bytes(const struct cluster *cluster, uint64_t offset, uint64_t bytes) {
  uint16_t bad = cluster->unreadable & (uint16_t)~cluster->valid;
  while (bytes > GPUVP_HOST_PAGE_BYTES && cluster_pages(offset, offset + bytes) & bad) bytes -= GPUVP_HOST_PAGE_BYTES;
  return bytes;
}

static bool needs_demand(const struct cluster *cluster, uint16_t pages) {
  return !cluster || cluster->is_ahead || pages & ~(cluster->valid | cluster->to_read | cluster->in_flight);
}

enum gpuvp_status gpuvp_cache_hold(struct cached_file *file, uint64_t offset, uint64_t bytes, enum backing_use use,
                                   struct host_span *span) {
  struct cluster *cluster = driver_cluster_find(file, offset);
  enum gpuvp_status status =
      use != BACKING_READ && !(cluster && cluster->dirty) ? driver_cache_throttle(file) : GPUVP_OK;
  if (status) return status;
  bool is_demand = use != BACKING_OVERWRITE && needs_demand(cluster, cluster_pages(offset, offset + bytes));
  if (!cluster) cluster = driver_cluster_create(file, offset, false);
  if (!cluster) return driver_cache_make_clean(file->cache) ? GPUVP_NOT_READY : GPUVP_OUT_OF_MEMORY;
  if (is_demand) {
    // Held, so that the clusters after it cannot take its place.
    cluster->held_pages++;
    driver_cluster_place(cluster);
    gpuvp_cache_expect(file, offset, smaller(bytes, MANAGED_BLOCK_BYTES));
    cluster->held_pages--;
  }

  bytes = smaller(bytes, cluster->offset + CACHE_CLUSTER_BYTES - offset);
  if (use != BACKING_OVERWRITE) bytes = readable_bytes(cluster, offset, bytes);
  uint16_t pages = cluster_pages(offset, offset + bytes);
  if (use != BACKING_OVERWRITE) {
    status = fill(cluster, pages);
  } else if (cluster->in_flight & pages & ~cluster->valid) {
    status = GPUVP_NOT_READY;
  }
  if (!status) {
    cluster->to_read &= (uint16_t)~pages;
    if (use == BACKING_OVERWRITE) cluster->overwritten |= pages;
    cluster->is_ahead = false;
    cluster->held_pages += (uint32_t)(bytes / GPUVP_HOST_PAGE_BYTES);
    uint64_t inside = offset - cluster->offset;
    *span = (struct host_span){cluster->memory + inside, cluster->bus_address + inside, bytes};
  }
  driver_cluster_place(cluster);
  return status;
}

void gpuvp_cache_let_go(struct cached_file *file, uint64_t offset, uint64_t bytes, enum backing_use use) {
  for (uint64_t end = offset + bytes, next; offset < end; offset = next) {
    struct cluster *cluster = driver_cluster_find(file, offset);
    next = smaller(cluster->offset + CACHE_CLUSTER_BYTES, end);
    uint16_t pages = cluster_pages(offset, next);
    cluster->held_pages -= (uint32_t)((next - offset) / GPUVP_HOST_PAGE_BYTES);
    cluster->overwritten &= (uint16_t)~pages;
    if (use == BACKING_OVERWRITE) cluster->valid |= pages;
    if (use != BACKING_READ) cluster->dirty |= pages & cluster->valid & cluster_pages(cluster->offset, file->bytes);
    driver_cluster_place(cluster);
  }
  if (use != BACKING_READ) driver_cache_start_io(file->cache);
}
