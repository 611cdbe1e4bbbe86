// The GPU's page tables: four levels of 512 eight-byte entries in GPU memory, for 48-bit virtual addresses.
// Level 3 is the root. An entry at level 0 maps 4 KiB; one at level 1 with GPU_PAGE_LARGE maps 2 MiB.
// A root address of 0 turns translation off: addresses are then offsets into GPU memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GPU_PAGE_TABLE_LEVELS 4
#define GPU_PAGE_TABLE_ENTRIES 512
#define GPU_BASE_PAGE_BYTES UINT64_C(0x1000)
#define GPU_LARGE_PAGE_BYTES UINT64_C(0x200000)
#define GPU_VIRTUAL_ADDRESS_BITS 48

#define GPU_PAGE_VALID UINT64_C(0x1)
#define GPU_PAGE_WRITABLE UINT64_C(0x2)
#define GPU_PAGE_LARGE UINT64_C(0x4)
#define GPU_PAGE_HOST UINT64_C(0x8)  // the address is on the host's bus, and is reached by DMA
// A table at level 0 whose pages fill an aligned 2 MiB in order can stand for one large page. Either bit makes a walk
// that ends at one of its valid entries yield that large page: the first is in the table's parent, and the second, in
// each of its own entries, serves the walks that start from the walk cache.
#define GPU_PAGE_COALESCED UINT64_C(0x10)
#define GPU_PAGE_DISABLED UINT64_C(0x20)
#define GPU_PAGE_ADDRESS_MASK UINT64_C(0x000ffffffffff000)

static inline unsigned gpu_page_table_index(uint64_t virtual_address, unsigned level) {
  return (unsigned)(virtual_address >> (12 + 9 * level)) % GPU_PAGE_TABLE_ENTRIES;
}

static inline uint64_t gpu_page_bytes(uint64_t entry) {
  return entry & GPU_PAGE_LARGE ? GPU_LARGE_PAGE_BYTES : GPU_BASE_PAGE_BYTES;
}

static inline bool gpu_page_allows(uint64_t entry, bool writes) {
  return entry & (writes ? GPU_PAGE_WRITABLE : GPU_PAGE_VALID);
}

// Where the entry that maps a page puts an address within it.
static inline uint64_t gpu_page_translate(uint64_t entry, uint64_t virtual_address) {
  uint64_t offset_mask = gpu_page_bytes(entry) - 1;
  return (entry & GPU_PAGE_ADDRESS_MASK & ~offset_mask) | (virtual_address & offset_mask);
}
