#include "models/gmmu/page_walk.h"

#include <string.h>

enum { LARGE_PAGE_LEVEL = 1, TABLE_BYTES = GPU_PAGE_TABLE_ENTRIES * sizeof(uint64_t) };

static void end_at_leaf(struct page_walk *walk, const struct sparse_memory *memory, uint64_t entry) {
  bool exists =
      entry & GPU_PAGE_HOST || sparse_memory_holds(memory, gpu_page_translate(entry, 0), gpu_page_bytes(entry));
  walk->leaf = exists ? entry : 0;
  walk->done = true;
}

static void enter_table(struct page_walk *walk, const struct sparse_memory *memory, uint64_t entry) {
  walk->level--;
  walk->table = entry & GPU_PAGE_ADDRESS_MASK;
  walk->done = !sparse_memory_holds(memory, walk->table, TABLE_BYTES);
}

static uint64_t as_large_page(uint64_t entry) {
  return (entry & ~(GPU_PAGE_ADDRESS_MASK % GPU_LARGE_PAGE_BYTES | GPU_PAGE_DISABLED)) | GPU_PAGE_LARGE;
}

struct page_walk page_walk_begin(const struct sparse_memory *memory, uint64_t root, uint64_t virtual_address) {
  struct page_walk walk = {.virtual_address = virtual_address, .level = GPU_PAGE_TABLE_LEVELS};
  if (virtual_address >> GPU_VIRTUAL_ADDRESS_BITS) {
    walk.done = true;
  } else if (root) {
    enter_table(&walk, memory, root);
  } else {
    uint64_t page = virtual_address & ~(GPU_LARGE_PAGE_BYTES - 1);
    end_at_leaf(&walk, memory, page | GPU_PAGE_VALID | GPU_PAGE_WRITABLE | GPU_PAGE_LARGE);
  }
  return walk;
}

void page_walk_step(struct page_walk *walk, const struct sparse_memory *memory) {
  uint64_t entry = 0;
  memcpy(&entry, memory->bytes + page_walk_entry_address(walk), sizeof entry);
  bool large = entry & GPU_PAGE_LARGE, leaf = large || walk->level == 0;
  bool malformed = (large && walk->level != LARGE_PAGE_LEVEL) || (!leaf && entry & GPU_PAGE_HOST);
  if (!(entry & GPU_PAGE_VALID) || malformed) {
    walk->done = true;
  } else if (leaf) {
    if (walk->coalesced || entry & GPU_PAGE_DISABLED) entry = as_large_page(entry);
    end_at_leaf(walk, memory, entry);
  } else {
    walk->coalesced = walk->level == LARGE_PAGE_LEVEL && entry & GPU_PAGE_COALESCED;
    enter_table(walk, memory, entry);
  }
}

uint64_t page_table_walk(const struct sparse_memory *memory, uint64_t root, uint64_t virtual_address) {
  struct page_walk walk = page_walk_begin(memory, root, virtual_address);
  while (!walk.done) page_walk_step(&walk, memory);
  return walk.leaf;
}
