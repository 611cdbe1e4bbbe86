// The page cache's memory: finding, making, ageing and freeing clusters.
#include "sw/driver/clusters.h"

// Left free for page tables and the like, which cannot wait for a cluster to be written.
#define RESERVE_BYTES UINT64_C(0x100000)
// It may have this many whatever the reserve and the limit, so that files can still be read.
#define LEAST_CLUSTERS 4

static struct cluster **bucket_of(const struct cached_file *file, uint64_t offset) {
  enum { FILE_STRIDE = 1543 };  // a prime, so that files' starts fall apart
  return &file->cache->buckets[(offset / CACHE_CLUSTER_BYTES + file->namespace_id * FILE_STRIDE) % CLUSTER_BUCKETS];
}

struct cluster *driver_cluster_find(const struct cached_file *file, uint64_t offset) {
  struct cluster *cluster = *bucket_of(file, offset);
  while (cluster && (cluster->file != file || cluster->offset != cluster_start(offset))) {
    cluster = cluster->next_in_bucket;
  }
  return cluster;
}

static void count(const struct cluster *cluster, uint64_t change) {
  struct cached_file *file = cluster->file;
  file->cache->lists[cluster->list].count += change;
  if (cluster_has_io(cluster))
    *(cluster->list < CLUSTERS_TO_WRITE ? &file->reading_count : &file->writing_count) += change;
}

static void leave_list(struct cluster *cluster) {
  struct cluster_list *list = &cluster->file->cache->lists[cluster->list];
  *(cluster->previous ? &cluster->previous->next : &list->first) = cluster->next;
  *(cluster->next ? &cluster->next->previous : &list->last) = cluster->previous;
  count(cluster, UINT64_MAX);
}

static void join_list(struct cluster *cluster, enum cluster_list_name name) {
  struct cluster_list *list = &cluster->file->cache->lists[name];
  cluster->list = name;
  cluster->next = NULL;
  cluster->previous = list->last;
  *(list->last ? &list->last->next : &list->first) = cluster;
  list->last = cluster;
  count(cluster, 1);
}

static enum cluster_list_name list_for(const struct cluster *cluster) {
  if (cluster->in_flight) return cluster->request.opcode == NVME_IO_READ ? CLUSTERS_READING : CLUSTERS_WRITING;
  if (cluster->to_write) return CLUSTERS_TO_WRITE;
  if (cluster->to_read) return cluster->is_ahead ? CLUSTERS_TO_READ_AHEAD : CLUSTERS_TO_READ;
  if (cluster->held_pages) return CLUSTERS_HELD;
  if (cluster->dirty & ~cluster->unwritable) return cluster->file->keeps_changes ? CLUSTERS_KEPT : CLUSTERS_DIRTY;
  return cluster->dirty ? CLUSTERS_UNWRITABLE : CLUSTERS_CLEAN;
}

void driver_cluster_place(struct cluster *cluster) {
  enum cluster_list_name name = list_for(cluster);
  if (name == cluster->list && cluster_has_io(cluster)) return;  // it keeps its turn
  leave_list(cluster);
  join_list(cluster, name);
}

// Leaves it its memory.
static void unlink_cluster(struct cluster *cluster) {
  cluster_revoke(cluster);
  leave_list(cluster);
  struct cluster **link = bucket_of(cluster->file, cluster->offset);
  while (*link != cluster) link = &(*link)->next_in_bucket;
  *link = cluster->next_in_bucket;
  *cluster->link_in_file = cluster->next_in_file;
  if (cluster->next_in_file) cluster->next_in_file->link_in_file = cluster->link_in_file;
  cluster->file->cache->cluster_count--;
}

static void link_cluster(struct cluster *cluster) {
  struct cached_file *file = cluster->file;
  struct cluster **bucket = bucket_of(file, cluster->offset);
  cluster->next_in_bucket = *bucket;
  *bucket = cluster;
  cluster->next_in_file = file->clusters;
  cluster->link_in_file = &file->clusters;
  if (file->clusters) file->clusters->link_in_file = &cluster->next_in_file;
  file->clusters = cluster;
  join_list(cluster, CLUSTERS_CLEAN);
  file->cache->cluster_count++;
}

void driver_cluster_destroy(struct cluster *cluster) {
  const struct gpuvp_services *services = &cluster->file->cache->services;
  unlink_cluster(cluster);
  services->release_dma(services->system, cluster->memory, CACHE_CLUSTER_BYTES);
  services->release(services->system, cluster, sizeof *cluster);
}

uint64_t driver_cache_capacity(const struct page_cache *cache) {
  const struct gpuvp_services *services = &cache->services;
  uint64_t free_bytes = services->free_memory_bytes ? services->free_memory_bytes(services->system) : INT64_MAX;
  uint64_t bytes = gpuvp_cache_bytes(cache) + free_bytes;
  bytes -= smaller(bytes, RESERVE_BYTES);
  uint64_t limit_bytes = cache->options.cache_limit_bytes;
  return (limit_bytes && !cache->mapping_count ? smaller(bytes, limit_bytes) : bytes) / CACHE_CLUSTER_BYTES;
}

static struct cluster *allocate_cluster(const struct gpuvp_services *services) {
  struct cluster *cluster = services->allocate(services->system, sizeof *cluster);
  if (!cluster) return NULL;
  cluster->memory = (services->allocate_uncleared_dma ? services->allocate_uncleared_dma : services->allocate_dma)(
      services->system, CACHE_CLUSTER_BYTES, &cluster->bus_address);
  if (cluster->memory) return cluster;
  services->release(services->system, cluster, sizeof *cluster);
  return NULL;
}

// The least recently used, but what has been read ahead gets a second chance.
static struct cluster *victim(struct page_cache *cache) {
  struct cluster *oldest;
  while ((oldest = cache->lists[CLUSTERS_CLEAN].first) && oldest->is_ahead && !oldest->was_spared) {
    oldest->was_spared = true;
    driver_cluster_place(oldest);
  }
  return oldest;
}

static struct cluster *take_cluster(struct page_cache *cache, bool is_ahead) {
  struct cluster *cluster = NULL;
  if (cache->cluster_count < driver_cache_capacity(cache)) cluster = allocate_cluster(&cache->services);
  if (cluster) return cluster;
  cluster = victim(cache);
  // Reading ahead must not throw away what it has just read.
  if (is_ahead && (!cluster || cluster->is_ahead)) return NULL;
  if (!cluster) return cache->cluster_count < LEAST_CLUSTERS ? allocate_cluster(&cache->services) : NULL;
  unlink_cluster(cluster);
  cache->counters->cache_evictions++;
  return cluster;
}

struct cluster *driver_cluster_create(struct cached_file *file, uint64_t offset, bool is_ahead) {
  struct cluster *cluster = take_cluster(file->cache, is_ahead);
  if (!cluster) return NULL;
  *cluster = (struct cluster){.file = file,
                              .offset = cluster_start(offset),
                              .memory = cluster->memory,
                              .bus_address = cluster->bus_address,
                              .is_ahead = is_ahead};
  link_cluster(cluster);
  return cluster;
}

bool gpuvp_cache_shrink(struct page_cache *cache) {
  struct cluster *oldest = victim(cache);
  if (!oldest) return false;
  driver_cluster_destroy(oldest);
  cache->counters->cache_evictions++;
  return true;
}

uint64_t gpuvp_cache_bytes(const struct page_cache *cache) { return cache->cluster_count * CACHE_CLUSTER_BYTES; }

uint64_t gpuvp_cache_revocations(const struct page_cache *cache) { return cache->revocations; }

void gpuvp_cache_count_mapping(struct page_cache *cache, int change) { cache->mapping_count += (uint32_t)change; }

static void forget_pages(struct cluster *cluster, uint16_t pages, bool with_changes) {
  if (cluster->held_pages) return;
  pages &= (uint16_t)~(cluster->in_flight | (with_changes ? 0 : cluster->dirty));
  if (pages & cluster->valid) cluster_revoke(cluster);
  uint16_t rest = (uint16_t)~pages;
  cluster->valid &= rest;
  cluster->dirty &= rest;
  cluster->to_read &= rest;
  cluster->to_write &= rest;
  cluster->unwritable &= rest;
  driver_cluster_place(cluster);
  if (cluster->list == CLUSTERS_CLEAN && !cluster->valid) driver_cluster_destroy(cluster);
}

void gpuvp_cache_forget(struct cached_file *file, uint64_t offset, uint64_t bytes, bool with_changes) {
  for (uint64_t end = offset + bytes; offset < end; offset = cluster_start(offset) + CACHE_CLUSTER_BYTES) {
    struct cluster *cluster = driver_cluster_find(file, offset);
    if (cluster) forget_pages(cluster, cluster_pages(offset, end), with_changes);
  }
}

static void forget_file(struct cached_file *file, bool with_changes) {
  for (struct cluster *cluster = file->clusters, *next; cluster; cluster = next) {
    next = cluster->next_in_file;
    forget_pages(cluster, ALL_PAGES, with_changes);
  }
  file->window_bytes = file->ahead_end = 0;
}

void gpuvp_cache_drop_clean(struct cached_file *file) { forget_file(file, false); }

bool gpuvp_cache_drop(struct cached_file *file) {
  forget_file(file, true);
  return !file->clusters;
}
