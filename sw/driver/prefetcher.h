// Which pages of a block a fault brings with it. `bounds` are the block's pages that exist.
#pragma once

#include "sw/driver/page_mask.h"

#define PREFETCH_LEAF_PAGES 16u

// Widens each fault to an aligned number of pages, a power of two.
struct page_mask driver_widen_faults(const struct page_mask *faults, uint32_t pages, struct page_run bounds);

// The tree prefetcher of NVIDIA's unified-memory driver. Each fault is widened to 64 KiB, and then brings the largest
// node around it, in a binary tree over the block, of which more than 51% is resident or wanted.
struct page_mask driver_prefetch_tree(const struct page_mask *faults, const struct page_mask *resident,
                                      struct page_run bounds);
