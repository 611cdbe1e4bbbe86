// The second level of an SM's TLB, which has only 2 MiB entries and is direct-mapped.
//
// On a V100 several SMs share it. Here each has its own, so that an SM can run ahead, and so each asks the GMMU once.
#pragma once

#include "models/common/allocate.h"
#include "models/registers/page_table.h"

struct second_tlb_slot {
  uint64_t entry;
  uint32_t page;
  uint32_t generation;  // any invalidation ends it
  uint16_t address_space;
};

struct second_tlb {
  struct second_tlb_slot *slots;  // allocated by the first insertion; release with free()
  uint32_t capacity;
};

static inline void second_tlb_insert(struct second_tlb *tlb, uint32_t generation, uint16_t address_space,
                                     uint64_t address, uint64_t entry) {
  if (!tlb->capacity || !(entry & GPU_PAGE_LARGE)) return;
  if (!tlb->slots) tlb->slots = allocate(tlb->capacity, sizeof *tlb->slots);
  uint32_t page = (uint32_t)(address / GPU_LARGE_PAGE_BYTES);
  tlb->slots[page % tlb->capacity] = (struct second_tlb_slot){entry, page, generation, address_space};
}

// The entry that maps the address, or 0.
static inline uint64_t second_tlb_lookup(const struct second_tlb *tlb, uint32_t generation, uint16_t address_space,
                                         uint64_t address) {
  if (!tlb->slots) return 0;
  uint64_t page = address / GPU_LARGE_PAGE_BYTES;
  const struct second_tlb_slot *slot = &tlb->slots[page % tlb->capacity];
  return slot->page == page && slot->generation == generation && slot->address_space == address_space ? slot->entry : 0;
}
