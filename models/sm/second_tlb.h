// The second level of an SM's TLB, which has only 2 MiB entries and is direct-mapped.
//
// On a V100 several SMs share it. Here each has its own, so that an SM can run ahead, and so each asks the GMMU once.
#pragma once

#include <stdint.h>

struct second_tlb {
  struct second_tlb_slot **groups;  // each is allocated when it is first used
  uint32_t capacity;                // may be 0
};

// `generation` counts the SM's invalidations, any of which ends every entry.
struct second_tlb_key {
  uint64_t address;
  uint32_t generation;
  uint16_t address_space;
};

void second_tlb_destroy(struct second_tlb *tlb);
// Ignores the entry of a 4 KiB page.
void second_tlb_insert(struct second_tlb *tlb, struct second_tlb_key key, uint64_t entry);
// The entry that maps the address, or 0.
uint64_t second_tlb_lookup(const struct second_tlb *tlb, struct second_tlb_key key);
