#include "sw/firmware/memory/page_table.h"

enum { ENTRIES = 512, INDEX_BITS = 9, ROOT_SHIFT = 30 };

static bool is_table(uint64_t entry) { return entry && !(entry & PAGE_LEAF); }
static uint64_t *table_of(uint64_t entry) { return (uint64_t *)page_frame(entry); }

struct page page_table_find(uint64_t *root, uint64_t address) {
  uint64_t *table = root;
  for (unsigned shift = ROOT_SHIFT;; shift -= INDEX_BITS) {
    uint64_t *entry = &table[(address >> shift) % ENTRIES];
    if (!is_table(*entry)) return (struct page){entry, bit(shift)};
    table = table_of(*entry);
  }
}

uint64_t *page_table_make(uint64_t *root, uint64_t address, uint64_t page_bytes) {
  for (;;) {
    struct page page = page_table_find(root, address);
    if (page.bytes <= page_bytes || *page.entry) return page.bytes == page_bytes ? page.entry : NULL;
    void *table = frames_take(1);
    if (!table) return NULL;
    *page.entry = page_entry(table, PAGE_VALID);
  }
}

bool page_table_split(uint64_t *root, uint64_t address) {
  struct page page = page_table_find(root, address);
  if (!*page.entry || page.bytes == PAGE_BYTES) return true;
  uint64_t *table = frames_take(1);
  if (!table) return false;
  for (uint64_t i = 0; i < ENTRIES; i++) table[i] = *page.entry + page_entry((void *)(i * PAGE_BYTES), 0);
  __atomic_store_n(page.entry, page_entry(table, PAGE_VALID), __ATOMIC_RELEASE);
  return true;
}

void page_table_destroy(uint64_t *root) {
  for (int i = 0; i < ENTRIES; i++) {
    if (root[i]) page_table_destroy(table_of(root[i]));
  }
  frames_give(root, 1);
}
