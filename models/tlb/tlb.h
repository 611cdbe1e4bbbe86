// A TLB, for the SMs and for the GMMU: one fully associative LRU array of 4 KiB entries and one of 2 MiB entries,
// tagged by address space. It knows no time, and takes no memory until it is used.
#pragma once

#include <stdint.h>

#include "models/registers/page_table.h"

#define TLB_MAX_ENTRIES 32768u

// Links are indices of slots. Slot 0 holds nothing: it ends the hash chains and closes the circle of ages.
struct tlb_slot {
  uint64_t page;
  uint64_t entry;  // 0 in an empty slot
  uint16_t address_space;
  uint16_t next_in_bucket, older, newer;
};

// Entries of one size. The walk cache is one too.
struct tlb_array {
  struct tlb_slot *slots;
  uint16_t *buckets;
  uint32_t capacity;
  uint32_t hash_shift;
  struct tlb_slot newest;  // a copy, so that a run of accesses to one page reads nothing else
};

void tlb_array_init(struct tlb_array *array, uint32_t capacity);
void tlb_array_destroy(struct tlb_array *array);
uint64_t tlb_array_search(struct tlb_array *array, uint16_t address_space, uint64_t page);
void tlb_array_insert(struct tlb_array *array, uint16_t address_space, uint64_t page, uint64_t entry);
void tlb_array_invalidate(struct tlb_array *array, uint16_t address_space);

static inline uint64_t tlb_array_lookup(struct tlb_array *array, uint16_t address_space, uint64_t page) {
  const struct tlb_slot *newest = &array->newest;
  if (newest->page == page && newest->address_space == address_space && newest->entry) return newest->entry;
  return array->slots ? tlb_array_search(array, address_space, page) : 0;
}

struct tlb {
  struct tlb_array large, base;
};

// Each count is from 1 to TLB_MAX_ENTRIES.
void tlb_init(struct tlb *tlb, uint32_t base_entries, uint32_t large_entries);
void tlb_destroy(struct tlb *tlb);
// Takes the leaf entry that maps the address, which is not 0, in place of any that the TLB has for that page.
void tlb_insert(struct tlb *tlb, uint16_t address_space, uint64_t virtual_address, uint64_t entry);
void tlb_invalidate(struct tlb *tlb, uint16_t address_space);

// The leaf entry that maps the address, or 0 for a miss. Large entries are looked at first.
static inline uint64_t tlb_lookup(struct tlb *tlb, uint16_t address_space, uint64_t virtual_address) {
  uint64_t entry = tlb_array_lookup(&tlb->large, address_space, virtual_address / GPU_LARGE_PAGE_BYTES);
  return entry ? entry : tlb_array_lookup(&tlb->base, address_space, virtual_address / GPU_BASE_PAGE_BYTES);
}
