// Moves clusters to and from the controller, and decides when changes are written back.
#include "sw/driver/clusters.h"

// The controller serves requests as they come, so it gets only enough of those that can wait to keep it busy.
enum { READ_AHEAD_DEPTH = 12, WRITE_DEPTH = 8, READ_DEPTH = 48 };

// Changes that a file keeps go to the disk once they fill this much of the cache.
enum { KEPT_PERCENT = 75 };

static uint64_t count_of(const struct page_cache *cache, enum cluster_list_name name) {
  return cache->lists[name].count;
}

static uint64_t writes_under_way(const struct page_cache *cache) {
  return count_of(cache, CLUSTERS_TO_WRITE) + count_of(cache, CLUSTERS_WRITING);
}

static void end_request(struct nvme_request *request, enum nvme_status status) {
  struct cluster *cluster = (struct cluster *)request;
  uint16_t pages = cluster->in_flight;
  bool reads = request->opcode == NVME_IO_READ;
  cluster->in_flight = 0;
  if (status == NVME_STATUS_SUCCESS) {
    cluster->valid |= pages;
  } else if (request->blocks > 1) {
    cluster->page_by_page = true;
    *(reads ? &cluster->to_read : &cluster->to_write) |= pages;
  } else {
    *(reads ? &cluster->unreadable : &cluster->unwritable) |= pages;
    cluster->file->write_failed |= !reads;
  }
  if (status != NVME_STATUS_SUCCESS && !reads) cluster->dirty |= pages;
  driver_cluster_place(cluster);
}

// For the first run of the pages that await that kind of request.
static void submit(struct page_cache *cache, struct cluster *cluster, enum nvme_io_command opcode) {
  uint16_t *waiting = opcode == NVME_IO_READ ? &cluster->to_read : &cluster->to_write;
  uint32_t first = 0, count = 1, most = cluster->page_by_page ? 1 : cache->nvme.max_blocks;
  while (!(*waiting >> first & 1)) first++;
  while (count < most && *waiting >> (first + count) & 1) count++;
  cluster->in_flight = (uint16_t)(((1u << count) - 1) << first);
  *waiting &= (uint16_t)~cluster->in_flight;
  if (opcode == NVME_IO_WRITE) {
    cluster_revoke(cluster);
    cluster->dirty &= (uint16_t)~cluster->in_flight;
  } else {
    struct driver_counters *counters = cache->counters;
    *(cluster->is_ahead ? &counters->read_ahead_bytes : &counters->demanded_bytes) += count * NVME_BLOCK_BYTES;
  }
  cluster->request = (struct nvme_request){.done = end_request,
                                           .opcode = opcode,
                                           .namespace_id = cluster->file->namespace_id,
                                           .block = cluster->offset / NVME_BLOCK_BYTES + first,
                                           .blocks = count,
                                           .bus_address = cluster->bus_address + first * NVME_BLOCK_BYTES};
  driver_nvme_submit(&cache->nvme, &cluster->request);
  driver_cluster_place(cluster);
}

static void submit_from(struct page_cache *cache, enum cluster_list_name waiting, enum nvme_io_command opcode,
                        uint64_t depth) {
  enum cluster_list_name active = opcode == NVME_IO_READ ? CLUSTERS_READING : CLUSTERS_WRITING;
  while (cache->lists[waiting].first && count_of(cache, active) < depth && driver_nvme_has_room(&cache->nvme)) {
    submit(cache, cache->lists[waiting].first, opcode);
  }
}

static void submit_all(struct page_cache *cache) {
  submit_from(cache, CLUSTERS_TO_READ, NVME_IO_READ, READ_DEPTH);
  submit_from(cache, CLUSTERS_TO_READ_AHEAD, NVME_IO_READ, READ_AHEAD_DEPTH);
  submit_from(cache, CLUSTERS_TO_WRITE, NVME_IO_WRITE, WRITE_DEPTH);
  driver_nvme_ring(&cache->nvme);
}

// Queues the oldest of a list for writing, until it has no more than so many.
static void write_down_to(struct page_cache *cache, enum cluster_list_name name, uint64_t count) {
  while (count_of(cache, name) > count) {
    struct cluster *cluster = cache->lists[name].first;
    cluster->to_write = cluster->dirty & (uint16_t)~cluster->unwritable;
    driver_cluster_place(cluster);
    ++*(name == CLUSTERS_KEPT ? &cache->counters->cache_spills : &cache->counters->cache_write_backs);
  }
}

void driver_cache_start_io(struct page_cache *cache) {
  if (count_of(cache, CLUSTERS_DIRTY) || count_of(cache, CLUSTERS_KEPT)) {
    uint64_t capacity = driver_cache_capacity(cache);
    if (cache->options.writes_in_background) {
      write_down_to(cache, CLUSTERS_DIRTY, capacity * cache->options.background_percent / 100);
    }
    write_down_to(cache, CLUSTERS_KEPT, capacity * KEPT_PERCENT / 100);
  }
  submit_all(cache);
}

enum gpuvp_status driver_cache_throttle(struct cached_file *file) {
  struct page_cache *cache = file->cache;
  if (!cache->options.writes_in_background && writes_under_way(cache)) return GPUVP_NOT_READY;
  uint64_t unwritten = count_of(cache, CLUSTERS_DIRTY) + count_of(cache, CLUSTERS_UNWRITABLE) + writes_under_way(cache);
  if (unwritten <= driver_cache_capacity(cache) * cache->options.throttle_percent / 100) return GPUVP_OK;
  if (!writes_under_way(cache)) write_down_to(cache, CLUSTERS_DIRTY, 0);
  submit_all(cache);
  if (writes_under_way(cache)) return GPUVP_NOT_READY;
  // What the disk refuses stays in memory, so there must be an end to it.
  return file->write_failed ? GPUVP_FAULT_STORAGE : GPUVP_OK;
}

static bool has_io(const struct page_cache *cache) { return cache->nvme.free_count < NVME_QUEUE_ENTRIES - 1; }

bool driver_cache_make_clean(struct page_cache *cache) {
  enum cluster_list_name name = count_of(cache, CLUSTERS_DIRTY) ? CLUSTERS_DIRTY : CLUSTERS_KEPT;
  if (!writes_under_way(cache))
    write_down_to(cache, name, count_of(cache, name) - smaller(count_of(cache, name), WRITE_DEPTH));
  submit_all(cache);
  return has_io(cache);
}

bool gpuvp_cache_wait(struct page_cache *cache) {
  submit_all(cache);
  if (!has_io(cache)) return false;
  cache->services.wait(cache->services.system, GPUVP_NO_DEADLINE);
  return true;
}

bool gpuvp_cache_launder(struct page_cache *cache) { return driver_cache_make_clean(cache) && gpuvp_cache_wait(cache); }

void gpuvp_cache_write_back(struct cached_file *file) {
  for (struct cluster *cluster = file->clusters; cluster; cluster = cluster->next_in_file) {
    if (!cluster->dirty) continue;
    cluster->to_write = cluster->dirty;
    cluster->unwritable = 0;
    driver_cluster_place(cluster);
  }
  file->write_failed = false;
  submit_all(file->cache);
}

struct flush {
  struct nvme_request request;
  bool ended, failed;
};

static void end_flush(struct nvme_request *request, enum nvme_status status) {
  struct flush *flush = (struct flush *)request;
  flush->ended = true;
  flush->failed = status != NVME_STATUS_SUCCESS;
}

static bool awaits_writing(const struct cached_file *file) {
  if (file->writing_count) return true;
  for (const struct cluster *cluster = file->clusters; cluster && file->reading_count;
       cluster = cluster->next_in_file) {
    if (cluster->to_write) return true;  // behind a read of its other pages
  }
  return false;
}

bool gpuvp_cache_sync(struct cached_file *file) {
  struct page_cache *cache = file->cache;
  gpuvp_cache_write_back(file);
  while (awaits_writing(file) || !driver_nvme_has_room(&cache->nvme)) gpuvp_cache_wait(cache);
  bool written = !file->write_failed;
  struct flush flush = {.request = {.done = end_flush, .opcode = NVME_IO_FLUSH, .namespace_id = file->namespace_id}};
  driver_nvme_submit(&cache->nvme, &flush.request);
  while (!flush.ended) gpuvp_cache_wait(cache);
  return written && !flush.failed;
}

void gpuvp_cache_interrupt(struct page_cache *cache) {
  const struct gpuvp_services *services = &cache->services;
  services->lock(services->system);
  driver_nvme_complete(&cache->nvme);
  submit_all(cache);
  if (services->trace) {
    uint64_t dirty = count_of(cache, CLUSTERS_DIRTY) + count_of(cache, CLUSTERS_KEPT) + writes_under_way(cache);
    services->trace(services->system, DRIVER_SIGNAL_CACHE_BYTES, gpuvp_cache_bytes(cache));
    services->trace(services->system, DRIVER_SIGNAL_CACHE_DIRTY_BYTES, dirty * CACHE_CLUSTER_BYTES);
  }
  services->wake_all(services->system);
  services->unlock(services->system);
}
