// Sv39 page tables, with leaves of 4 KiB and 2 MiB.
#pragma once

#include "sw/firmware/memory/frames.h"

#define PAGE_VALID UINT64_C(0x1)
#define PAGE_READ UINT64_C(0x2)
#define PAGE_WRITE UINT64_C(0x4)
#define PAGE_EXECUTE UINT64_C(0x8)
#define PAGE_USER UINT64_C(0x10)
#define PAGE_ACCESSED UINT64_C(0x40)
#define PAGE_DIRTY UINT64_C(0x80)
#define PAGE_LEAF UINT64_C(0x100)      // ours: the entry owns a frame, even if the program may not touch it
#define PAGE_BORROWED UINT64_C(0x200)  // ours, beside PAGE_LEAF: the frame is the driver's after all

// Where a walk ended: at a leaf, or at an empty entry of any level.
struct page {
  uint64_t *entry;
  uint64_t bytes;  // that the entry covers
};

static inline uint64_t page_entry(const void *frame, uint64_t flags) { return (uintptr_t)frame >> 2 | flags; }
static inline uint8_t *page_frame(uint64_t entry) { return (uint8_t *)(entry >> 10 << 12); }
static inline uint64_t page_end(struct page page, uint64_t address) { return (address | (page.bytes - 1)) + 1; }

struct page page_table_find(uint64_t *root, uint64_t address);
// The entry for a page of this size, with tables made on the way. NULL if memory is short, or a leaf is in the way.
uint64_t *page_table_make(uint64_t *root, uint64_t address, uint64_t page_bytes);
// Turns a large page that holds the address into small ones. False if memory is short.
bool page_table_split(uint64_t *root, uint64_t address);
// Frees the tables, which must have no leaves left.
void page_table_destroy(uint64_t *root);
