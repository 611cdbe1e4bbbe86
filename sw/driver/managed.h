// Managed ranges: addresses that host and GPU share, whose pages go to whichever side faults on them.
//
// GPU memory is a cache of a range's backing store, which holds its bytes on the host's side: anonymous memory for
// unified memory, or a file's page cache. Pages move within aligned blocks of 2 MiB, and are evicted a block at a time.
#pragma once

#include "sw/driver/state.h"

#define MANAGED_BLOCK_BYTES UINT64_C(0x200000)

struct managed_range;

// Whole pages of DMA memory that lie side by side, both for the host and on the bus.
struct host_span {
  uint8_t *memory;
  uint64_t bus_address;
  uint64_t bytes;
};

enum backing_use {
  BACKING_READ,
  BACKING_MODIFY,     // the pages hold their bytes, and will be changed
  BACKING_OVERWRITE,  // every byte will be replaced, so the pages need not be read or cleared
};

// Offsets count from the range's start. A run is whole pages and lies within one block. All but `destroy` are called
// with the memory lock of pages.h held, so a store must not need that lock to make progress. Only `hold` and `destroy`
// may sleep.
struct backing_type {
  // Gives the first pages of a run, one at least, and keeps them in place until `let_go`; two blocks' worth may be held
  // at once. Fails with GPUVP_OUT_OF_MEMORY, or with GPUVP_FAULT_STORAGE if the bytes cannot be had.
  enum gpuvp_status (*hold)(void *store, uint64_t offset, uint64_t bytes, enum backing_use use, struct host_span *span);
  // Ends the holds on a run, which may have come as several spans. Unless `use` is BACKING_READ, the pages are now
  // newer than what lies behind them. Pages that were mapped in the process stay so; see driver_managed_revoke.
  void (*let_go)(void *store, uint64_t offset, uint64_t bytes, enum backing_use use);

  // Those below may be NULL.

  // Whether the GPU may have zeros in place of a page, since it was never written or its bytes are not wanted.
  bool (*is_blank)(void *store, uint64_t offset);
  // The GPU is about to need a run: begins whatever I/O that takes, read-ahead included. Returns whether `hold` would
  // now give all of it without I/O. Each block of a batch is announced first, and those that are ready go first.
  bool (*expect)(void *store, uint64_t offset, uint64_t bytes);
  // Takes the place of the prefetcher. Given how many pages of a block have faulted in this batch and how many the GPU
  // has, returns the power of two, from a page to a block, that each fault is widened to.
  uint64_t (*grain)(void *store, uint64_t block_offset, uint32_t faulted_pages, uint32_t resident_pages);
  // The GPU has taken a run over and may change it, so the store may drop its copy. The bytes come back by
  // BACKING_OVERWRITE; they never do if the range is destroyed or discarded first.
  void (*outdate)(void *store, uint64_t offset, uint64_t bytes);
  // The range is gone, by driver_managed_destroy or with its context. Called without the memory lock.
  void (*destroy)(void *store);
};

enum managed_flags {
  MANAGED_READ_ONLY = 0x1,   // a store is an error on either side, and nothing is ever copied back
  MANAGED_EVICT_LAST = 0x2,  // other blocks are evicted first, while they are over a quarter of all
  MANAGED_WRITE_BACK = 0x4,  // closing the context copies the GPU's changes to the store first
};

// The functions below take the memory lock themselves and may sleep, unless they say otherwise.

// Reserves addresses for `bytes`, from a multiple of 2 MiB, with nothing resident. The GPU's copies and fills accept
// them, and cudaFree does not. If it fails, the store is still the caller's.
enum gpuvp_status driver_managed_create(struct gpuvp_context *context, uint64_t bytes, uint32_t flags,
                                        const struct backing_type *type, void *store, struct managed_range **range);
// Drops what the GPU holds, without copying it back. The caller has waited for the context's work.
void driver_managed_destroy(struct managed_range *range);

// These take no lock and never sleep.
// The range that holds an address, or NULL.
struct managed_range *driver_managed_find(const struct gpuvp_context *context, uint64_t address);
bool driver_managed_overlaps(const struct gpuvp_context *context, struct range addresses);
// Whether the bytes lie within one allocation of unified memory, or one range of another store.
bool driver_managed_holds(const struct gpuvp_context *context, uint64_t address, uint64_t bytes);
uint64_t driver_managed_address(const struct managed_range *range);
// NULL if its store is of another type.
void *driver_managed_store(const struct managed_range *range, const struct backing_type *type);

// Copies the GPU's changes to the store. The pages stay in GPU memory, read-only until they are next written.
enum gpuvp_status driver_managed_flush(struct managed_range *range);
// Takes every page from the GPU and the process, without copying any back, and replaces the flags.
void driver_managed_discard(struct managed_range *range, uint32_t flags);

// Unmaps pages from the process. A store must call it before it takes a page away, and before it writes one out, so
// that the next change is a new BACKING_MODIFY. Takes no lock, never sleeps, and may be called from within the store.
void driver_managed_revoke(struct managed_range *range, uint64_t offset, uint64_t bytes);

// For whoever finds GPU memory short, and holds the memory lock: evicts blocks until about `bytes` have been freed.
// Returns whether it evicted any.
bool driver_managed_make_room(struct gpuvp_driver *driver, uint64_t bytes);
// How much GPU memory it could free.
uint64_t driver_managed_resident_bytes(const struct gpuvp_driver *driver);

// The rest is for the driver's requests, its interrupt and its end.

// cudaMalloc under `driver.paging.device_memory`.
enum gpuvp_status driver_allocate_paged(struct gpuvp_context *context, struct gpuvp_allocate_request *request);
enum gpuvp_status driver_free_managed(struct gpuvp_context *context, uint64_t address);

// Copies the start of some managed memory to or from the process's own, if it lies on the host's side, and returns how
// many bytes that was. Otherwise `gpu_bytes` says how many are left to the GPU. Sets `status` only if it fails.
uint64_t driver_managed_copy_in_place(struct gpuvp_context *context, struct range managed, uint64_t host_address,
                                      bool to_host, uint64_t *gpu_bytes, enum gpuvp_status *status);

// Before the context's queues are destroyed.
void driver_prefetches_drop(struct gpuvp_context *context);
// Once they have been.
void driver_managed_close(struct gpuvp_context *context);

void driver_faults_interrupt(struct gpuvp_driver *driver, uint32_t status);
void driver_faults_stop(struct gpuvp_driver *driver);
