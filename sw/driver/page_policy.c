#include "sw/driver/page_policy.h"

#include "sw/driver/mosaic.h"
#include "sw/driver/pages.h"

void driver_policy_clear(struct gpuvp_driver *driver, struct range frames) {
  if (driver->contexts_opened > 1 && frames.start < frames.end) {
    driver_queue_fill(driver_memory_queue(driver), GPU_SPACE_PHYSICAL, frames.start, range_bytes(frames), 0);
  }
}

struct range driver_policy_take_clean(struct gpuvp_driver *driver, uint64_t frame_bytes, uint64_t most_bytes) {
  uint64_t untouched_start = driver->frames.untouched_start;
  struct range frames = driver_frames_take(&driver->frames, frame_bytes, most_bytes);
  driver_policy_clear(driver, (struct range){frames.start, smaller(frames.end, untouched_start)});
  return frames;
}

// Pages of one size, from wherever frames are free, with no regard to whose lie beside them.
static struct range take_lowest(struct gpuvp_context *context, struct range pages, struct range allocation) {
  (void)allocation;
  return driver_policy_take_clean(context->driver, context->driver->pages->page_bytes, range_bytes(pages));
}

static uint64_t map_large(struct gpuvp_context *context, uint64_t address, struct range frames, uint64_t flags) {
  return driver_page_tables_map(context, address, frames, flags | GPU_PAGE_LARGE);
}

#define LOWEST_BASE_PAGES {take_lowest, driver_page_tables_map}
#define LOWEST_LARGE_PAGES {take_lowest, map_large}
#define COALESCING_PAGES {driver_cocoa_take, driver_coalescer_map}

const struct page_policy *driver_page_policy(uint32_t pages) {
  static const struct page_policy policies[DRIVER_PAGES_COUNT] = {
      [DRIVER_PAGES_BASE] = {GPU_BASE_PAGE_BYTES, LOWEST_BASE_PAGES, LOWEST_BASE_PAGES},
      [DRIVER_PAGES_LARGE] = {GPU_LARGE_PAGE_BYTES, LOWEST_LARGE_PAGES, COALESCING_PAGES},
      [DRIVER_PAGES_MOSAIC] = {GPU_BASE_PAGE_BYTES, COALESCING_PAGES, COALESCING_PAGES},
  };
  return pages < DRIVER_PAGES_COUNT ? &policies[pages] : NULL;
}
