#include "sw/firmware/memory/borrowed.h"

#include "sw/firmware/machine/core.h"

static uint64_t table_end(uint64_t address) { return align_down(address, LARGE_PAGE_BYTES) + LARGE_PAGE_BYTES; }

bool space_borrow(struct address_space *space, uint64_t address, uint8_t *frames, uint64_t bytes, bool writable) {
  uint64_t flags = PAGE_LEAF | PAGE_BORROWED | PAGE_VALID | PAGE_USER | PAGE_READ | PAGE_ACCESSED | PAGE_DIRTY;
  uint64_t value = page_entry(frames, flags | (writable ? PAGE_WRITE : 0)), replaced = 0;
  for (uint64_t end = address + bytes; address < end;) {
    uint64_t *entry = page_table_make(space->page_table, address, PAGE_BYTES);
    if (!entry) return false;
    for (uint64_t limit = min(end, table_end(address)); address < limit; address += PAGE_BYTES, entry++) {
      if (*entry && !(*entry & PAGE_BORROWED)) return false;
      replaced |= *entry;
      *entry = value;
      value += page_entry((void *)PAGE_BYTES, 0);
    }
  }
  if (replaced) cores_flush(space->page_table, STALE_TLB);
  return true;
}

void space_return(struct address_space *space, uint64_t start, uint64_t end) {
  while (start < end) {
    struct page page = page_table_find(space->page_table, start);
    uint64_t limit = min(end, page.bytes == PAGE_BYTES ? table_end(start) : page_end(page, start));
    for (uint64_t *entry = page.entry; page.bytes == PAGE_BYTES && start < limit; start += PAGE_BYTES, entry++) {
      if (*entry & PAGE_BORROWED) *entry = 0;
    }
    start = limit;
  }
  cores_flush(space->page_table, STALE_TLB);
}
