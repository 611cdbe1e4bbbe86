// A process's virtual memory: a list of areas that says what may be there, and a page table for what is.
// Ranges are whole pages, from `start` up to but not including `end`. Functions that can fail return a negated errno.
#pragma once

#include <linux/mman.h>

#include "sw/driver/address_map.h"
#include "sw/firmware/memory/page_table.h"

// The program and its heap grow up from the bottom, and mappings grow down from the GPU's range to meet them.
// The first thread's stack lies above the GPU's range.
#define SPACE_START UINT64_C(0x10000)
#define SPACE_END UINT64_C(0x4000000000)
#define STACK_BYTES UINT64_C(0x800000)
#define SIGNAL_RETURN_ADDRESS (SPACE_END - PAGE_BYTES)
#define STACK_END (SPACE_END - LARGE_PAGE_BYTES)

struct area {
  struct area *next;
  uint64_t start, end;
  unsigned protection;  // PROT_ flags
  bool stack;           // mostly untouched, so not worth large pages
  bool shared;          // changes go back to the file
  struct file *file;    // NULL for zeroed memory
  uint64_t file_offset;
};

struct address_space {
  uint64_t *page_table;
  struct area *areas;  // by address
  uint64_t heap_start, heap_end;
  uint64_t resident_bytes, peak_resident_bytes;
  uint64_t faults;
  uint32_t program;  // its place among the boot block's programs
};

int space_init(struct address_space *space);
// Writes nothing back.
void space_destroy(struct address_space *space);

struct area *space_find_area(const struct address_space *space, uint64_t address);
// Whether a process may have memory there at all.
bool space_allows(uint64_t start, uint64_t bytes);
bool space_is_free(const struct address_space *space, uint64_t start, uint64_t bytes);
bool space_is_mapped(const struct address_space *space, uint64_t start, uint64_t end);
// Returns 0 if there is no room.
uint64_t space_find_room(const struct address_space *space, uint64_t bytes);

// Adds a copy of the area, whose range must be free.
int space_map(struct address_space *space, const struct area *area);
int space_unmap(struct address_space *space, uint64_t start, uint64_t end);
int space_protect(struct address_space *space, uint64_t start, uint64_t end, unsigned protection);
// Frees the pages but keeps the areas, so that the next touch finds them as new.
int space_discard(struct address_space *space, uint64_t start, uint64_t end);
// Moves the pages of a range to another that is mapped alike, and has none yet.
int space_move_pages(struct address_space *space, uint64_t start, uint64_t end, uint64_t destination);
// Writes the changed pages of shared areas to their files.
int space_write_back(struct address_space *space, uint64_t start, uint64_t end);

// The flags of a leaf in this area. A shared page stays read-only until it is written, which tells that it changed.
uint64_t area_page_flags(const struct area *area, bool written);
