// Reading the GPU's page tables, which a guest wrote and which may hold anything.
//
// An address counts as unmapped if it has more than 48 bits, if a table on its way or its page lies outside GPU memory
// (a page of the host's may lie anywhere), or if GPU_PAGE_LARGE is set at any level but 1.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/common/sparse_memory.h"
#include "models/registers/page_table.h"

// The leaf entry that maps an address, or 0. Under a root of 0 it is a writable 2 MiB page that maps to itself.
uint64_t page_table_walk(const struct sparse_memory *memory, uint64_t root, uint64_t virtual_address);

// The same walk, a level at a time.
struct page_walk {
  uint64_t virtual_address;
  uint64_t table;  // the one to read next, which lies in GPU memory
  unsigned level;  // of that table
  bool coalesced;  // by the entry that led to it
  bool done;
  uint64_t leaf;  // the result, once done
};

struct page_walk page_walk_begin(const struct sparse_memory *memory, uint64_t root, uint64_t virtual_address);
void page_walk_step(struct page_walk *walk, const struct sparse_memory *memory);

// Where the next step reads.
static inline uint64_t page_walk_entry_address(const struct page_walk *walk) {
  return walk->table + gpu_page_table_index(walk->virtual_address, walk->level) * sizeof(uint64_t);
}
