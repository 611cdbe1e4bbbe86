#include "models/sm/second_tlb.h"

#include <stdbool.h>
#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/registers/page_table.h"

enum { GROUP_SLOTS = 32 };

struct second_tlb_slot {
  uint64_t page, entry;
  uint32_t generation;
  uint16_t address_space;
};

static uint32_t group_count(const struct second_tlb *tlb) { return (tlb->capacity + GROUP_SLOTS - 1) / GROUP_SLOTS; }

void second_tlb_destroy(struct second_tlb *tlb) {
  for (uint32_t group = 0; tlb->groups && group < group_count(tlb); group++) free(tlb->groups[group]);
  free((void *)tlb->groups);
}

void second_tlb_insert(struct second_tlb *tlb, struct second_tlb_key key, uint64_t entry) {
  if (!tlb->capacity || !(entry & GPU_PAGE_LARGE)) return;
  if (!tlb->groups)
    tlb->groups = (struct second_tlb_slot **)allocate(group_count(tlb), sizeof(struct second_tlb_slot *));
  uint64_t page = key.address / GPU_LARGE_PAGE_BYTES, index = page % tlb->capacity;
  struct second_tlb_slot **group = &tlb->groups[index / GROUP_SLOTS];
  if (!*group) *group = allocate(GROUP_SLOTS, sizeof **group);
  (*group)[index % GROUP_SLOTS] = (struct second_tlb_slot){page, entry, key.generation, key.address_space};
}

uint64_t second_tlb_lookup(const struct second_tlb *tlb, struct second_tlb_key key) {
  if (!tlb->groups) return 0;
  uint64_t page = key.address / GPU_LARGE_PAGE_BYTES, index = page % tlb->capacity;
  const struct second_tlb_slot *group = tlb->groups[index / GROUP_SLOTS];
  if (!group) return 0;
  const struct second_tlb_slot *slot = &group[index % GROUP_SLOTS];
  bool matches = slot->page == page && slot->generation == key.generation && slot->address_space == key.address_space;
  return matches ? slot->entry : 0;
}
