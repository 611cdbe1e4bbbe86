#include "sw/driver/frames.h"

#include "models/registers/page_table.h"

bool driver_frames_create(struct frame_pool *pool, const struct gpuvp_services *services, uint64_t memory_bytes) {
  // The first page stays out, because a page-table root at 0 would turn translation off.
  struct range all = {GPU_BASE_PAGE_BYTES, memory_bytes};
  *pool = (struct frame_pool){.free = {.services = services}, .free_bytes = all.end - all.start};
  return driver_ranges_give(&pool->free, all);
}

void driver_frames_destroy(struct frame_pool *pool) { driver_ranges_clear(&pool->free); }

struct range driver_frames_take(struct frame_pool *pool, uint64_t frame_bytes, uint64_t most_bytes) {
  const struct range none = {0, 0}, *free = driver_ranges_first_fit(&pool->free, frame_bytes, frame_bytes);
  if (!free) return none;
  uint64_t start = round_up(free->start, frame_bytes);
  struct range frames = {start, smaller(start + most_bytes, round_down(free->end, frame_bytes))};
  return driver_frames_take_at(pool, frames) ? frames : none;
}

bool driver_frames_take_at(struct frame_pool *pool, struct range frames) {
  if (!driver_ranges_take(&pool->free, frames)) return false;
  pool->free_bytes -= frames.end - frames.start;
  pool->untouched_start = larger(pool->untouched_start, frames.end);
  return true;
}

// If the host has no memory left even to note them down, the frames stay out of use.
void driver_frames_give(struct frame_pool *pool, struct range frames) {
  if (driver_ranges_give(&pool->free, frames)) pool->free_bytes += frames.end - frames.start;
}

uint64_t driver_frames_available_bytes(const struct frame_pool *pool, uint64_t frame_bytes) {
  if (frame_bytes == GPU_BASE_PAGE_BYTES) return pool->free_bytes;
  uint64_t bytes = 0;
  for (const struct range *free = driver_ranges_next(&pool->free, 0); free;
       free = driver_ranges_next(&pool->free, free->end)) {
    uint64_t start = round_up(free->start, frame_bytes), end = round_down(free->end, frame_bytes);
    if (start < end) bytes += end - start;
  }
  return bytes;
}
