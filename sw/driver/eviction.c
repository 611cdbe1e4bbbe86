// Chooses the block that leaves when GPU memory is full.
//
// Blocks queue in the order in which pages last migrated into them, and the GPU's hits do not change it. Under
// `driver.paging.victims=access`, a block whose access counter has moved since it last came to the front goes to the
// back instead. Blocks that are meant to stay on the GPU have a queue of their own.
#include "sw/driver/managed_state.h"

// The others keep one block in this many, so that a stream of them can still pass through.
#define LEAST_SHARE_DIVISOR 4

static void leave_list(struct managed_block *block) {
  struct victim_list *list = block->list;
  *(block->older ? &block->older->newer : &list->oldest) = block->newer;
  *(block->newer ? &block->newer->older : &list->newest) = block->older;
  list->count--;
  block->list = NULL;
}

static void join_list(struct managed_block *block, struct victim_list *list) {
  block->list = list;
  block->older = list->newest;
  block->newer = NULL;
  *(list->newest ? &list->newest->newer : &list->oldest) = block;
  list->newest = block;
  list->count++;
}

void driver_victims_note(struct managed_block *block, bool gained) {
  struct paging *paging = block->range->context->driver->paging;
  if (block->list && (gained || driver_mask_is_empty(&block->on_gpu))) leave_list(block);
  if (!gained) return;
  bool stays =
      block->range->flags & MANAGED_EVICT_LAST || !driver_mask_is_empty(&block->advice[GPUVP_ADVICE_PREFER_GPU]);
  join_list(block, stays ? &paging->last_victims : &paging->victims);
}

static bool was_used(const struct gpuvp_driver *driver, struct managed_block *block) {
  uint32_t counter = gpu_access_counter(block->range->context->address_space, block->address);
  uint32_t seen = block->seen_accesses;
  block->seen_accesses = driver->services.read_register(driver->services.system, GPU_ACCESS_COUNTERS + 4 * counter);
  return block->seen_accesses != seen;
}

static struct managed_block *oldest_free_to_go(const struct gpuvp_driver *driver, const struct victim_list *list) {
  struct managed_block *block = list->oldest;
  while (block && block->batch == driver->paging->batch) block = block->newer;
  return block;
}

static struct managed_block *choose_from(const struct gpuvp_driver *driver, struct victim_list *list) {
  struct managed_block *block = oldest_free_to_go(driver, list);
  if (driver->options.victims != DRIVER_VICTIMS_ACCESS) return block;
  for (uint64_t tries = list->count; block && tries && was_used(driver, block); tries--) {
    leave_list(block);
    join_list(block, list);
    block = oldest_free_to_go(driver, list);
  }
  return block;
}

enum gpuvp_status driver_evict(struct gpuvp_driver *driver) {
  struct paging *paging = driver->paging;
  bool others_first = LEAST_SHARE_DIVISOR * paging->victims.count > paging->victims.count + paging->last_victims.count;
  struct managed_block *block = choose_from(driver, others_first ? &paging->victims : &paging->last_victims);
  if (!block) block = choose_from(driver, others_first ? &paging->last_victims : &paging->victims);
  if (!block) return GPUVP_NOT_READY;

  struct driver_counters *counters = block->range->context->counters;
  struct page_mask pages = block->on_gpu;
  uint64_t resident_bytes = paging->resident_bytes;
  paging->is_evicting = true;
  enum gpuvp_status status = driver_migrate_to_host(block, &pages, &(struct page_mask){{0}});
  paging->is_evicting = false;
  counters->evictions += !status;
  counters->evicted_bytes += resident_bytes - paging->resident_bytes;
  if (status) driver_victims_note(block, true);  // so that the next try takes another
  return status;
}

bool driver_managed_make_room(struct gpuvp_driver *driver, uint64_t bytes) {
  struct paging *paging = driver->paging;
  if (!paging) return false;
  uint64_t resident_bytes = paging->resident_bytes;
  paging->batch++;
  while (resident_bytes - paging->resident_bytes < larger(bytes, 1) && !driver_evict(driver)) continue;
  driver_trace(driver, DRIVER_SIGNAL_PAGING, PAGING_IDLE);
  return paging->resident_bytes < resident_bytes;
}

uint64_t driver_managed_resident_bytes(const struct gpuvp_driver *driver) {
  return driver->paging ? driver->paging->resident_bytes : 0;
}
