// The inside of the page cache: its clusters, and the lists that say what each is waiting for.
#pragma once

#include "sw/driver/nvme.h"
#include "sw/driver/page_cache.h"

#define CLUSTER_BUCKETS 2048
#define ALL_PAGES UINT16_MAX

// Every cluster is on one. Each is in the order of arrival.
enum cluster_list_name {
  CLUSTERS_CLEAN,  // and so the least recently used comes first
  CLUSTERS_DIRTY,
  CLUSTERS_KEPT,  // dirty, but of a file that keeps its changes
  CLUSTERS_HELD,
  CLUSTERS_UNWRITABLE,
  CLUSTERS_TO_READ,
  CLUSTERS_TO_READ_AHEAD,
  CLUSTERS_READING,
  CLUSTERS_TO_WRITE,
  CLUSTERS_WRITING,
  CLUSTER_LISTS
};

struct cluster {
  struct nvme_request request;  // first, so that it leads to the cluster. There is one at a time
  struct cached_file *file;
  uint64_t offset;
  uint8_t *memory;
  uint64_t bus_address;

  // A bit for each page.
  uint16_t valid, dirty;
  uint16_t to_read, to_write, in_flight, overwritten;
  uint16_t unreadable, unwritable;

  uint32_t held_pages;
  bool is_ahead;      // read ahead, and not yet used
  bool was_spared;    // from eviction, for that reason
  bool page_by_page;  // a request has failed, and the bad page is sought

  enum cluster_list_name list;
  struct cluster *next, *previous;
  struct cluster *next_in_file, **link_in_file;
  struct cluster *next_in_bucket;
};

struct cluster_list {
  struct cluster *first, *last;
  uint64_t count;
};

struct page_cache {
  struct gpuvp_services services;
  struct driver_options options;
  struct driver_counters *counters;
  struct driver_counters unread_counters;
  struct nvme_driver nvme;
  struct cluster_list lists[CLUSTER_LISTS];
  uint64_t cluster_count;
  uint64_t revocations;
  uint32_t mapping_count;
  struct cluster *buckets[CLUSTER_BUCKETS];
};

static inline bool cluster_has_io(const struct cluster *cluster) { return cluster->list >= CLUSTERS_TO_READ; }

static inline void cluster_revoke(const struct cluster *cluster) {
  const struct cached_file *file = cluster->file;
  if (!file->hooks) return;
  file->hooks->revoke(file->owner, cluster->offset, CACHE_CLUSTER_BYTES);
  file->cache->revocations++;
}

// clusters.c
struct cluster *driver_cluster_find(const struct cached_file *file, uint64_t offset);
// An empty one, in free memory or else in place of a clean one. NULL if there is neither.
struct cluster *driver_cluster_create(struct cached_file *file, uint64_t offset, bool is_ahead);
void driver_cluster_destroy(struct cluster *cluster);
// Puts it at the end of the list that suits its state.
void driver_cluster_place(struct cluster *cluster);
// How many clusters the cache could have, as memory now stands.
uint64_t driver_cache_capacity(const struct page_cache *cache);

// cluster_io.c
// Starts what write-back is due, and hands the controller as many requests as it should have.
void driver_cache_start_io(struct page_cache *cache);
// Whether a writer may dirty another cluster. If it may not yet, write-back is under way.
enum gpuvp_status driver_cache_throttle(struct cached_file *file);
// Begins to write the changes that are the oldest. Returns whether I/O is then under way.
bool driver_cache_make_clean(struct page_cache *cache);
