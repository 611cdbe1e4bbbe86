#include "sw/driver/page_mask.h"

// Written out, since the compiler's own would call a library on a processor without the instruction.
static uint32_t ones(uint64_t bits) {
  bits -= bits >> 1 & UINT64_C(0x5555555555555555);
  bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
  return (uint32_t)(((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >> 56);
}

// For a word that the run touches.
static uint64_t run_bits(struct page_run run, uint32_t word) {
  uint64_t bits = run.first > 64 * word ? UINT64_MAX << run.first % 64 : UINT64_MAX;
  return run.end < 64 * (word + 1) ? bits & ~(UINT64_MAX << run.end % 64) : bits;
}

bool driver_mask_is_empty(const struct page_mask *mask) {
  uint64_t any = 0;
  for (uint32_t word = 0; word < MASK_WORDS; word++) any |= mask->words[word];
  return !any;
}

uint32_t driver_mask_count(const struct page_mask *mask, struct page_run run) {
  uint32_t count = 0;
  for (uint32_t word = run.first / 64; 64 * word < run.end; word++) {
    if (mask->words[word]) count += ones(mask->words[word] & run_bits(run, word));
  }
  return count;
}

void driver_mask_set(struct page_mask *mask, struct page_run run, bool value) {
  for (uint32_t word = run.first / 64; 64 * word < run.end; word++) {
    uint64_t bits = run_bits(run, word);
    mask->words[word] = value ? mask->words[word] | bits : mask->words[word] & ~bits;
  }
}

struct page_mask driver_mask_of(struct page_run run) {
  struct page_mask mask = {{0}};
  driver_mask_set(&mask, run, true);
  return mask;
}

void driver_mask_add(struct page_mask *mask, const struct page_mask *other) {
  for (uint32_t word = 0; word < MASK_WORDS; word++) mask->words[word] |= other->words[word];
}

void driver_mask_remove(struct page_mask *mask, const struct page_mask *other) {
  for (uint32_t word = 0; word < MASK_WORDS; word++) mask->words[word] &= ~other->words[word];
}

struct page_mask driver_mask_both(const struct page_mask *mask, const struct page_mask *other) {
  struct page_mask result;
  for (uint32_t word = 0; word < MASK_WORDS; word++) result.words[word] = mask->words[word] & other->words[word];
  return result;
}

struct page_mask driver_mask_without(const struct page_mask *mask, const struct page_mask *other) {
  struct page_mask result;
  for (uint32_t word = 0; word < MASK_WORDS; word++) result.words[word] = mask->words[word] & ~other->words[word];
  return result;
}

uint32_t driver_mask_find(const struct page_mask *mask, uint32_t page, bool value) {
  for (; page < BLOCK_PAGES; page = (page | 63) + 1) {
    uint64_t bits = (value ? mask->words[page / 64] : ~mask->words[page / 64]) >> page % 64;
    if (bits) return bits & 1 ? page : page + ones(~bits & (bits - 1));
  }
  return BLOCK_PAGES;
}
