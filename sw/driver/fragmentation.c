// Pre-fragmentation: before any program starts, a share of the frames (the index) are partly filled (the occupancy)
// with the data of strangers, which no program can coalesce with. It stands for what a long-running GPU has collected.
//
// The frames are spread evenly, and each one's data is a single run of pages. The first frame is left to page tables.
#include "sw/driver/mosaic.h"

static bool seed(struct gpuvp_driver *driver, uint64_t number, uint64_t pages) {
  uint64_t address = number * GPU_LARGE_PAGE_BYTES;
  uint64_t first_page = (number * UINT64_C(0x9e3779b97f4a7c15) >> 32) % (FRAME_PAGES - pages + 1);
  uint64_t start = address + first_page * GPU_BASE_PAGE_BYTES;
  struct range data = {start, start + pages * GPU_BASE_PAGE_BYTES};
  if (driver->options.pages != DRIVER_PAGES_MOSAIC) return driver_frames_take_at(&driver->frames, data);

  if (!driver_frames_take_at(&driver->frames, (struct range){address, address + GPU_LARGE_PAGE_BYTES})) return false;
  struct large_frame *frame = driver_books_open(&driver->books, &driver->books.strangers, address);
  if (frame) driver_frame_set_live(frame, data, true);
  return frame;
}

bool driver_fragment(struct gpuvp_driver *driver) {
  uint64_t index = smaller(driver->options.fragmentation_index_percent, 100);
  uint64_t pages = smaller(driver->options.fragmentation_occupancy_percent, 100) * FRAME_PAGES / 100;
  if (!index || !pages) return true;
  for (uint64_t number = 1; number < driver->device.memory_bytes / GPU_LARGE_PAGE_BYTES; number++) {
    bool chosen = number * index / 100 != (number - 1) * index / 100;
    if (chosen && !seed(driver, number, pages)) return false;
  }
  return true;
}
