#include "sw/driver/page_policy.h"

#include "sw/driver/page_tables.h"

// Takes frames that hold nothing of another context's. Until a second one opens, there is nothing to hide.
static struct range take_clean_frames(struct gpuvp_context *context, uint64_t frame_bytes, uint64_t most_bytes) {
  struct gpuvp_driver *driver = context->driver;
  uint64_t untouched_start = driver->frames.untouched_start;
  struct range frames = driver_frames_take(&driver->frames, frame_bytes, most_bytes);
  uint64_t used_end = smaller(frames.end, untouched_start);
  if (driver->contexts_opened > 1 && frames.start < used_end) {
    driver_queue_fill(&context->queue, GPU_SPACE_PHYSICAL, frames.start, used_end - frames.start, 0);
  }
  return frames;
}

// Pages of one size, from wherever frames are free, with no regard to whose lie beside them.
static bool back_with_one_size(struct gpuvp_context *context, struct range range) {
  uint64_t page_bytes = context->driver->pages->page_bytes;
  uint64_t flags = GPU_PAGE_WRITABLE | (page_bytes == GPU_LARGE_PAGE_BYTES ? GPU_PAGE_LARGE : 0);
  while (range.start < range.end) {
    struct range frames = take_clean_frames(context, page_bytes, range.end - range.start);
    if (frames.start == frames.end) return false;
    uint64_t mapped_bytes = driver_page_tables_map(context, range.start, frames, flags);
    if (frames.start + mapped_bytes < frames.end) {
      driver_queue_drain(&context->queue);  // they may still be being cleared
      driver_frames_give(&context->driver->frames, (struct range){frames.start + mapped_bytes, frames.end});
      return false;
    }
    range.start += mapped_bytes;
  }
  return true;
}

const struct page_policy *driver_page_policy(uint32_t pages) {
  static const struct page_policy policies[DRIVER_PAGES_COUNT] = {
      [DRIVER_PAGES_BASE] = {GPU_BASE_PAGE_BYTES, back_with_one_size, driver_page_tables_unmap},
      [DRIVER_PAGES_LARGE] = {GPU_LARGE_PAGE_BYTES, back_with_one_size, driver_page_tables_unmap},
  };
  return pages < DRIVER_PAGES_COUNT ? &policies[pages] : NULL;
}
