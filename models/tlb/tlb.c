#include "models/tlb/tlb.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"

void tlb_array_init(struct tlb_array *array, uint32_t capacity) {
  // Between two and four buckets for each entry keep the chains short.
  *array = (struct tlb_array){.capacity = capacity, .hash_shift = (uint32_t)__builtin_clzll(capacity) - 1};
}

void tlb_array_destroy(struct tlb_array *array) {
  free(array->slots);
  free(array->buckets);
  *array = (struct tlb_array){0};
}

// Every slot is in the circle from the start, the empty ones at its old end.
static void allocate_slots(struct tlb_array *array) {
  uint32_t count = array->capacity + 1;
  array->slots = allocate(count, sizeof *array->slots);
  array->buckets = allocate((size_t)1 << (64 - array->hash_shift), sizeof *array->buckets);
  for (uint32_t index = 0; index < count; index++) {
    array->slots[index].older = (uint16_t)(index ? index - 1 : count - 1);
    array->slots[index].newer = (uint16_t)(index + 1 < count ? index + 1 : 0);
  }
}

// The link that leads to the page's slot, or the 0 at the end of its chain.
static uint16_t *link_to(const struct tlb_array *array, uint16_t address_space, uint64_t page) {
  uint64_t hash = (page ^ (uint64_t)address_space << 40) * HASH_MULTIPLIER_64;
  uint16_t *link = &array->buckets[hash >> array->hash_shift];
  while (*link && (array->slots[*link].page != page || array->slots[*link].address_space != address_space)) {
    link = &array->slots[*link].next_in_bucket;
  }
  return link;
}

static void leave_circle(struct tlb_slot *slots, uint16_t index) {
  slots[slots[index].older].newer = slots[index].newer;
  slots[slots[index].newer].older = slots[index].older;
}

static void join_circle(struct tlb_slot *slots, uint16_t index, uint16_t older) {
  uint16_t newer = slots[older].newer;
  slots[index].older = older;
  slots[index].newer = newer;
  slots[older].newer = slots[newer].older = index;
}

static void make_newest(struct tlb_array *array, uint16_t index) {
  array->newest = array->slots[index];
  leave_circle(array->slots, index);
  join_circle(array->slots, index, array->slots[0].older);
}

static void empty_slot(struct tlb_array *array, struct tlb_slot *slot) {
  if (slot->entry) *link_to(array, slot->address_space, slot->page) = slot->next_in_bucket;
  slot->entry = 0;
}

uint64_t tlb_array_search(struct tlb_array *array, uint16_t address_space, uint64_t page) {
  uint16_t index = *link_to(array, address_space, page);
  if (index) make_newest(array, index);
  return array->slots[index].entry;
}

void tlb_array_insert(struct tlb_array *array, uint16_t address_space, uint64_t page, uint64_t entry) {
  if (!array->slots) allocate_slots(array);
  uint16_t index = *link_to(array, address_space, page);
  if (!index) {
    index = array->slots[0].newer;
    struct tlb_slot *slot = &array->slots[index];
    empty_slot(array, slot);
    *link_to(array, address_space, page) = index;
    slot->page = page;
    slot->address_space = address_space;
    slot->next_in_bucket = 0;
  }
  array->slots[index].entry = entry;
  make_newest(array, index);
}

void tlb_array_invalidate(struct tlb_array *array, uint16_t address_space) {
  if (!array->slots) return;
  if (array->newest.address_space == address_space) array->newest.entry = 0;
  struct tlb_slot *slots = array->slots;
  for (uint16_t index = slots[0].older, older = 0; slots[index].entry; index = older) {
    older = slots[index].older;
    if (slots[index].address_space != address_space) continue;
    empty_slot(array, &slots[index]);
    leave_circle(slots, index);
    join_circle(slots, index, 0);
  }
}

void tlb_init(struct tlb *tlb, uint32_t base_entries, uint32_t large_entries) {
  tlb_array_init(&tlb->base, base_entries);
  tlb_array_init(&tlb->large, large_entries);
}

void tlb_destroy(struct tlb *tlb) {
  tlb_array_destroy(&tlb->base);
  tlb_array_destroy(&tlb->large);
}

void tlb_insert(struct tlb *tlb, uint16_t address_space, uint64_t virtual_address, uint64_t entry) {
  struct tlb_array *array = entry & GPU_PAGE_LARGE ? &tlb->large : &tlb->base;
  tlb_array_insert(array, address_space, virtual_address / gpu_page_bytes(entry), entry);
}

void tlb_invalidate(struct tlb *tlb, uint16_t address_space) {
  tlb_array_invalidate(&tlb->base, address_space);
  tlb_array_invalidate(&tlb->large, address_space);
}
