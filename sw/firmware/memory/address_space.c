#include "sw/firmware/memory/address_space.h"

#include <linux/errno.h>

#include "sw/firmware/files/file.h"
#include "sw/firmware/files/storage.h"
#include "sw/firmware/machine/core.h"
#include "sw/firmware/memory/heap.h"

int space_init(struct address_space *space) {
  *space = (struct address_space){.page_table = frames_take(1)};
  return space->page_table ? 0 : -ENOMEM;
}

// The first area that ends after the address.
static struct area *area_from(const struct address_space *space, uint64_t address) {
  struct area *area = space->areas;
  while (area && area->end <= address) area = area->next;
  return area;
}

struct area *space_find_area(const struct address_space *space, uint64_t address) {
  struct area *area = area_from(space, address);
  return area && area->start <= address ? area : NULL;
}

bool space_allows(uint64_t start, uint64_t bytes) {
  if (start < SPACE_START || start > SPACE_END || bytes > SPACE_END - start) return false;
  return start + bytes <= GPUVP_RESERVED_START || start >= GPUVP_RESERVED_END;
}

bool space_is_free(const struct address_space *space, uint64_t start, uint64_t bytes) {
  const struct area *area = area_from(space, start);
  return space_allows(start, bytes) && (!area || area->start >= start + bytes);
}

bool space_is_mapped(const struct address_space *space, uint64_t start, uint64_t end) {
  for (const struct area *area = area_from(space, start); area && area->start <= start; area = area->next) {
    start = area->end;
  }
  return start >= end;
}

uint64_t space_find_room(const struct address_space *space, uint64_t bytes) {
  uint64_t alignment = bytes >= LARGE_PAGE_BYTES ? LARGE_PAGE_BYTES : PAGE_BYTES;
  uint64_t highest = 0, gap_start = SPACE_START;
  for (const struct area *area = space->areas; gap_start < GPUVP_RESERVED_START; area = area->next) {
    uint64_t gap_end = min(area ? area->start : SPACE_END, GPUVP_RESERVED_START);
    if (gap_end - gap_start >= bytes && align_down(gap_end - bytes, alignment) >= gap_start) {
      highest = align_down(gap_end - bytes, alignment);
    }
    if (!area) break;
    gap_start = area->end;
  }
  return highest;
}

static struct area *copy_area(const struct area *area) {
  struct area *copy = heap_take(sizeof *copy);
  if (!copy) return NULL;
  *copy = *area;
  if (copy->file) file_hold(copy->file);
  return copy;
}

static void remove_area(struct area **link) {
  struct area *area = *link;
  *link = area->next;
  if (area->file) file_release(area->file);
  heap_give(area, sizeof *area);
}

static bool continues(const struct area *low, const struct area *high) {
  return low->end == high->start && low->protection == high->protection && low->stack == high->stack &&
         low->shared == high->shared && low->file == high->file &&
         (!low->file || low->file_offset + (low->end - low->start) == high->file_offset);
}

static void merge_areas(struct address_space *space) {
  for (struct area *area = space->areas; area; area = area->next) {
    while (area->next && continues(area, area->next)) {
      area->end = area->next->end;
      remove_area(&area->next);
    }
  }
}

// Makes sure that no area and no page straddles the address.
static bool cut(struct address_space *space, uint64_t address) {
  struct area *low = space_find_area(space, address);
  if (!low || low->start == address) return true;
  if (address % LARGE_PAGE_BYTES && !page_table_split(space->page_table, address)) return false;
  struct area *high = copy_area(low);
  if (!high) return false;
  high->start = low->end = address;
  high->file_offset += address - low->start;
  low->next = high;
  return true;
}

int space_map(struct address_space *space, const struct area *area) {
  struct area *copy = copy_area(area), **link = &space->areas;
  if (!copy) return -ENOMEM;
  while (*link && (*link)->start < area->start) link = &(*link)->next;
  copy->next = *link;
  *link = copy;
  merge_areas(space);
  return 0;
}

// Moves *address on to the end of the area or the range, unless it stops with -EINPROGRESS.
static int write_back_area(struct address_space *space, const struct area *area, uint64_t *address, uint64_t end) {
  struct file_status status;
  long result = area->file->type->status(area->file, &status);
  while (*address < end && result >= 0) {
    struct page page = page_table_find(space->page_table, *address);
    uint64_t offset = area->file_offset + (*address - area->start);
    if (*page.entry & PAGE_DIRTY && offset < status.bytes) {
      uint64_t bytes = min(PAGE_BYTES, status.bytes - offset);
      result = file_transfer_all(area->file, FILE_WRITE, page_frame(*page.entry), bytes, offset);
      if (result == -EINPROGRESS) return -EINPROGRESS;
      if (result >= 0 && (uint64_t)result < bytes) result = -ENOSPC;
    }
    *address = page_end(page, *address);
  }
  *address = end;
  return result < 0 ? (int)result : 0;
}

int space_write_back(struct address_space *space, uint64_t start, uint64_t end) {
  int first_error = 0;
  for (const struct area *area = area_from(space, start); area && max(start, area->start) < end;) {
    start = max(start, area->start);
    int error = area->shared ? write_back_area(space, area, &start, min(end, area->end)) : 0;
    if (error == -EINPROGRESS) {
      storage_wait();
      area = area_from(space, start);
    } else {
      if (!first_error) first_error = error;
      area = area->next;
    }
  }
  return first_error;
}

// Neighbouring frames go back together, which spares the allocator from joining them one by one. Other cores may
// reach them until the flush, but nobody can take them before it.
static void free_pages(struct address_space *space, uint64_t start, uint64_t end) {
  uint8_t *run = NULL;
  uint64_t run_bytes = 0;
  for (uint64_t address = start; address < end;) {
    struct page page = page_table_find(space->page_table, address);
    address = page_end(page, address);
    if (!*page.entry || *page.entry & PAGE_BORROWED) continue;
    if (!run || page_frame(*page.entry) != run + run_bytes) {
      if (run) frames_give(run, run_bytes / PAGE_BYTES);
      run = page_frame(*page.entry);
      run_bytes = 0;
    }
    run_bytes += page.bytes;
    space->resident_bytes -= page.bytes;
    *page.entry = 0;
  }
  if (!run) return;
  frames_give(run, run_bytes / PAGE_BYTES);
  cores_flush(space->page_table, STALE_TLB);
}

void space_destroy(struct address_space *space) {
  free_pages(space, 0, SPACE_END);
  while (space->areas) remove_area(&space->areas);
  page_table_destroy(space->page_table);
}

static int empty_range(struct address_space *space, uint64_t start, uint64_t end) {
  // What could not be saved stays mapped, and is reported when the process ends.
  int error = space_write_back(space, start, end);
  if (error) return error;
  if (!cut(space, start) || !cut(space, end)) return -ENOMEM;
  free_pages(space, start, end);
  return 0;
}

int space_unmap(struct address_space *space, uint64_t start, uint64_t end) {
  int error = empty_range(space, start, end);
  for (struct area **link = &space->areas; !error && *link && (*link)->start < end;) {
    if ((*link)->start >= start) {
      remove_area(link);
    } else {
      link = &(*link)->next;
    }
  }
  return error;
}

int space_discard(struct address_space *space, uint64_t start, uint64_t end) {
  int error = empty_range(space, start, end);
  merge_areas(space);
  return error;
}

uint64_t area_page_flags(const struct area *area, bool written) {
  uint64_t flags = PAGE_LEAF | PAGE_USER | PAGE_ACCESSED;
  if (written || !area->shared) flags |= PAGE_DIRTY;
  if (area->protection) flags |= PAGE_VALID | PAGE_READ;
  if (area->protection & PROT_WRITE && flags & PAGE_DIRTY) flags |= PAGE_WRITE;
  if (area->protection & PROT_EXEC) flags |= PAGE_EXECUTE;
  return flags;
}

int space_protect(struct address_space *space, uint64_t start, uint64_t end, unsigned protection) {
  if (!space_is_mapped(space, start, end) || !cut(space, start) || !cut(space, end)) return -ENOMEM;
  int error = 0;
  for (struct area *area = area_from(space, start); area && area->start < end; area = area->next) {
    if (area->shared && protection & PROT_WRITE && !file_allows(area->file, FILE_WRITE)) {
      error = -EACCES;
      break;
    }
    area->protection = protection;
    for (uint64_t address = area->start; address < area->end;) {
      struct page page = page_table_find(space->page_table, address);
      uint64_t entry = *page.entry;
      if (entry && !(entry & PAGE_BORROWED))
        *page.entry = page_entry(page_frame(entry), area_page_flags(area, entry & PAGE_DIRTY));
      address = page_end(page, address);
    }
  }
  merge_areas(space);
  cores_flush(space->page_table, protection & PROT_EXEC ? STALE_TLB | STALE_CODE : STALE_TLB);
  return error;
}

// Makes every table that the move needs, so that the move itself cannot fail halfway.
static bool prepare_move(uint64_t *page_table, uint64_t start, uint64_t end, uint64_t distance) {
  for (uint64_t address = start; address < end;) {
    struct page page = page_table_find(page_table, address);
    if (!*page.entry || (distance % page.bytes == 0 && page_table_make(page_table, address + distance, page.bytes))) {
      address = page_end(page, address);
    } else if (page.bytes == PAGE_BYTES || !page_table_split(page_table, address)) {
      return false;
    }
  }
  return true;
}

int space_move_pages(struct address_space *space, uint64_t start, uint64_t end, uint64_t destination) {
  uint64_t distance = destination - start;
  if (!cut(space, start) || !cut(space, end) || !prepare_move(space->page_table, start, end, distance)) return -ENOMEM;
  for (uint64_t address = start; address < end;) {
    struct page page = page_table_find(space->page_table, address);
    if (*page.entry && !(*page.entry & PAGE_BORROWED)) {
      *page_table_find(space->page_table, address + distance).entry = *page.entry;
      *page.entry = 0;
    }
    address = page_end(page, address);
  }
  cores_flush(space->page_table, STALE_TLB);
  return 0;
}
