// The host's page cache, over an NVMe controller on which each file is a namespace. The system's own file calls and
// DRAGON both go through it. It reads ahead, writes back in the background, and gives its memory up on request.
//
// It runs on a struct gpuvp_services of its own, whose registers are the controller's and whose lock is also the GPU
// driver's. It uses the services for registers, memory, waiting and time, and `counters`, `trace`,
// `allocate_uncleared_dma` and `free_memory_bytes` if they are there. All but the interrupt are called with the lock.
#pragma once

#include "sw/driver/managed.h"

// The cache takes memory, and moves data, in aligned clusters of pages.
#define CLUSTER_PAGES 16
#define CACHE_CLUSTER_BYTES (CLUSTER_PAGES * GPUVP_HOST_PAGE_BYTES)

static inline uint64_t cluster_start(uint64_t offset) { return offset & ~(CACHE_CLUSTER_BYTES - 1); }

// The pages of the cluster that holds `offset`, from there up to `end`.
static inline uint16_t cluster_pages(uint64_t offset, uint64_t end) {
  uint64_t start = cluster_start(offset);
  if (end <= offset) return 0;
  uint64_t limit = (smaller(end - start, CACHE_CLUSTER_BYTES) + GPUVP_HOST_PAGE_BYTES - 1) / GPUVP_HOST_PAGE_BYTES;
  return (uint16_t)((1u << limit) - (1u << (offset - start) / GPUVP_HOST_PAGE_BYTES));
}

struct page_cache;
struct cluster;

// For a file that DRAGON maps.
struct cached_file_hooks {
  // A bit for each page of a cluster whose bytes are wanted from the file. The others read as zeros, with no I/O.
  uint16_t (*stored_pages)(void *owner, uint64_t offset);
  // Called before pages are written out or taken away.
  void (*revoke)(void *owner, uint64_t offset, uint64_t bytes);
};

// Its owner zeroes it, sets the fields down to `owner`, and keeps it until gpuvp_cache_drop has succeeded.
struct cached_file {
  struct page_cache *cache;
  uint32_t namespace_id;
  uint64_t bytes;  // of the namespace; the owner raises it before it changes pages past the end
  const struct cached_file_hooks *hooks;
  void *owner;

  bool keeps_changes;  // in memory, until memory is short or they are synced
  bool write_failed;   // since the last sync
  struct cluster *clusters;
  uint64_t reading_count, writing_count;  // of clusters
  uint64_t demand_end;                    // of the last run that was asked for
  uint64_t window_bytes, ahead_end;       // of read-ahead
};

// Sleeps while it brings the controller up. NULL if there is no controller or no memory. Both structs are copied.
struct page_cache *gpuvp_cache_start(const struct gpuvp_services *services, const struct driver_options *options);
// Sleeps while it shuts the controller down. Every file must have been dropped.
void gpuvp_cache_stop(struct page_cache *cache);
// Call while the controller's interrupt line is high. Takes the lock, and never sleeps.
void gpuvp_cache_interrupt(struct page_cache *cache);

// As `hold` and `let_go` of managed.h, but that `hold` never sleeps: it begins what I/O it needs and answers
// GPUVP_NOT_READY, to be called again after gpuvp_cache_wait. A span ends with its cluster.
enum gpuvp_status gpuvp_cache_hold(struct cached_file *file, uint64_t offset, uint64_t bytes, enum backing_use use,
                                   struct host_span *span);
void gpuvp_cache_let_go(struct cached_file *file, uint64_t offset, uint64_t bytes, enum backing_use use);
// Begins to read a run of pages. Returns whether all are there.
bool gpuvp_cache_expect(struct cached_file *file, uint64_t offset, uint64_t bytes);
// Sleeps until some I/O has ended, if any is under way. Returns whether any was.
bool gpuvp_cache_wait(struct page_cache *cache);

// Begins to write all of a file's changes.
void gpuvp_cache_write_back(struct cached_file *file);
// The same, but sleeps until the controller has flushed them. False if any could not be written; those stay cached.
bool gpuvp_cache_sync(struct cached_file *file);

// Forgets those of a run's pages that are not in use, and have no changes unless `with_changes`.
void gpuvp_cache_forget(struct cached_file *file, uint64_t offset, uint64_t bytes, bool with_changes);
// Forgets all of a file, with its changes. False if I/O is under way: call it again after gpuvp_cache_wait.
bool gpuvp_cache_drop(struct cached_file *file);
// As gpuvp_cache_drop, but spares pages that have changes or are in use, and never has to be repeated.
void gpuvp_cache_drop_clean(struct cached_file *file);

// For a system that is short of memory: frees a cluster, if one has no changes. Never sleeps, and may be called from
// within any service.
bool gpuvp_cache_shrink(struct page_cache *cache);
// Sleeps until gpuvp_cache_shrink may find more. False if it never will.
bool gpuvp_cache_launder(struct page_cache *cache);
// How much those two could free.
uint64_t gpuvp_cache_bytes(const struct page_cache *cache);
// Goes up whenever a call has unmapped pages of a mapped file, which spoils what pointers its caller has into them.
uint64_t gpuvp_cache_revocations(const struct page_cache *cache);
// Tells the cache that DRAGON has mapped a file (+1) or unmapped one (-1), since its limit holds only while none is.
void gpuvp_cache_count_mapping(struct page_cache *cache, int change);
