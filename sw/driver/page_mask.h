// A set of the 4 KiB pages of one 2 MiB block.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BLOCK_PAGES 512u
#define MASK_WORDS (BLOCK_PAGES / 64)

struct page_mask {
  uint64_t words[MASK_WORDS];
};

// Neighbouring pages of a block, by number.
struct page_run {
  uint32_t first, end;
};

static inline bool mask_has(const struct page_mask *mask, uint32_t page) {
  return mask->words[page / 64] >> page % 64 & 1;
}

bool driver_mask_is_empty(const struct page_mask *mask);
uint32_t driver_mask_count(const struct page_mask *mask, struct page_run run);
void driver_mask_set(struct page_mask *mask, struct page_run run, bool value);
struct page_mask driver_mask_of(struct page_run run);

void driver_mask_add(struct page_mask *mask, const struct page_mask *other);
void driver_mask_remove(struct page_mask *mask, const struct page_mask *other);
struct page_mask driver_mask_both(const struct page_mask *mask, const struct page_mask *other);
struct page_mask driver_mask_without(const struct page_mask *mask, const struct page_mask *other);

// The first page from `page` on that is, or is not, in the set; BLOCK_PAGES if there is none.
uint32_t driver_mask_find(const struct page_mask *mask, uint32_t page, bool value);

// Moves on to the next run of the set, from the end of the last.
static inline bool mask_next_run(const struct page_mask *mask, struct page_run *run) {
  run->first = driver_mask_find(mask, run->end, true);
  run->end = driver_mask_find(mask, run->first, false);
  return run->first < run->end;
}

#define EACH_RUN(run, mask) for (struct page_run run = {0, 0}; mask_next_run(mask, &(run));)
