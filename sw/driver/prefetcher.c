#include "sw/driver/prefetcher.h"

#define THRESHOLD_PERCENT 51u

static struct page_run node_around(uint32_t page, uint32_t pages, struct page_run bounds) {
  uint32_t first = page & ~(pages - 1), end = first + pages;
  return (struct page_run){first > bounds.first ? first : bounds.first, end < bounds.end ? end : bounds.end};
}

struct page_mask driver_widen_faults(const struct page_mask *faults, uint32_t pages, struct page_run bounds) {
  struct page_mask wanted = {{0}};
  for (uint32_t page = 0; (page = driver_mask_find(faults, page, true)) < bounds.end;) {
    struct page_run node = node_around(page, pages, bounds);
    driver_mask_set(&wanted, node, true);
    page = node.end;
  }
  return wanted;
}

struct page_mask driver_prefetch_tree(const struct page_mask *faults, const struct page_mask *resident,
                                      struct page_run bounds) {
  struct page_mask wanted = driver_widen_faults(faults, PREFETCH_LEAF_PAGES, bounds), counted = *resident;
  driver_mask_add(&counted, &wanted);
  for (uint32_t page = 0; (page = driver_mask_find(faults, page, true)) < bounds.end;) {
    struct page_run node = {0, 0};
    // The leaf itself is full, so the search ends there at the latest.
    for (uint32_t pages = BLOCK_PAGES; pages >= PREFETCH_LEAF_PAGES; pages /= 2) {
      node = node_around(page, pages, bounds);
      if (100 * driver_mask_count(&counted, node) > THRESHOLD_PERCENT * (node.end - node.first)) break;
    }
    driver_mask_set(&wanted, node, true);
    page = node.end;
  }
  return wanted;
}
