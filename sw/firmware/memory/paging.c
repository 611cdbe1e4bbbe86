#include "sw/firmware/memory/paging.h"

#include <linux/errno.h>

#include "sw/firmware/files/file.h"
#include "sw/firmware/files/gpu.h"
#include "sw/firmware/files/storage.h"
#include "sw/firmware/machine/core.h"

// A trap costs far more than a page does, so each one maps the page's neighbours too.
#define CLUSTER_BYTES UINT64_C(0x10000)

static void count_resident(struct address_space *space, uint64_t bytes) {
  space->resident_bytes += bytes;
  space->peak_resident_bytes = max(space->peak_resident_bytes, space->resident_bytes);
}

static bool map_large_page(struct address_space *space, const struct area *area, uint64_t address) {
  uint64_t start = align_down(address, LARGE_PAGE_BYTES);
  if (area->file || area->stack || start < area->start || start + LARGE_PAGE_BYTES > area->end) return false;
  // A program may use little of a large page, so they stop well before memory runs out.
  if (frames_free_bytes() < frames_total_bytes() / 2) return false;
  uint64_t *entry = page_table_make(space->page_table, start, LARGE_PAGE_BYTES);
  void *frames = entry ? frames_take(LARGE_PAGE_BYTES / PAGE_BYTES) : NULL;
  if (!frames) return false;
  *entry = page_entry(frames, area_page_flags(area, false));
  count_resident(space, LARGE_PAGE_BYTES);
  return true;
}

// Where the area's contents end: at its own end, or with the last page of its file.
static uint64_t contents_end(const struct area *area) {
  struct file_status status;
  if (!area->file) return area->end;
  if (area->file->type->status(area->file, &status) < 0 || status.bytes <= area->file_offset) return area->start;
  return min(area->end, area->start + align_up(status.bytes - area->file_offset, PAGE_BYTES));
}

static enum fault map_cluster(struct address_space *space, const struct area *area, uint64_t address) {
  uint64_t lowest = max(area->start, align_down(address, CLUSTER_BYTES));
  uint64_t limit = min(contents_end(area), align_down(address, CLUSTER_BYTES) + CLUSTER_BYTES);
  if (address >= limit) return FAULT_FILE;
  // Frames are taken only once the disk has answered.
  uint8_t probe;
  if (area->file && area->file->inode &&
      file_transfer_all(area->file, FILE_READ, &probe, 1, area->file_offset + (address - area->start)) ==
          -EINPROGRESS) {
    return FAULT_AWAITS_FILE;
  }
  uint64_t *entry = page_table_make(space->page_table, address, PAGE_BYTES);
  if (!entry) return FAULT_OUT_OF_MEMORY;

  uint64_t before = 0, after = 1;
  while (address - before * PAGE_BYTES > lowest && !*(entry - before - 1)) before++;
  while (address + after * PAGE_BYTES < limit && !entry[after]) after++;
  uint8_t *frames = frames_take(before + after);
  if (!frames) {
    before = 0;
    after = 1;
    frames = frames_take(1);
  }
  if (!frames) return FAULT_OUT_OF_MEMORY;

  uint64_t count = before + after;
  if (area->file) {
    uint64_t offset = area->file_offset + (address - before * PAGE_BYTES - area->start);
    long result = file_transfer_all(area->file, FILE_READ, frames, count * PAGE_BYTES, offset);
    if (result < 0) {
      frames_give(frames, count);
      return result == -EINPROGRESS ? FAULT_AWAITS_FILE : result == -ENOMEM ? FAULT_OUT_OF_MEMORY : FAULT_FILE;
    }
    if (area->protection & PROT_EXEC) cores_flush(space->page_table, STALE_CODE);
  }
  uint64_t flags = area_page_flags(area, false);
  entry -= before;
  for (uint64_t i = 0; i < count; i++) entry[i] = page_entry(frames + i * PAGE_BYTES, flags);
  count_resident(space, count * PAGE_BYTES);
  return FAULT_NONE;
}

static enum fault try_page_in(struct address_space *space, uint64_t address, unsigned access) {
  const struct area *area = space_find_area(space, address);
  if (!area || *page_table_find(space->page_table, address).entry & PAGE_BORROWED)
    return gpu_page_in(space, address, access);
  if (!(access == PROT_READ ? area->protection : area->protection & access)) return FAULT_FORBIDDEN;

  if (*page_table_find(space->page_table, address).entry) {
    this_core()->stale |= STALE_TLB;  // it may hold the entry as it was
  } else {
    enum fault fault =
        map_large_page(space, area, address) ? FAULT_NONE : map_cluster(space, area, align_down(address, PAGE_BYTES));
    if (fault) return fault;
    space->faults++;
  }
  if (access == PROT_WRITE) *page_table_find(space->page_table, address).entry |= area_page_flags(area, true);
  return FAULT_NONE;
}

// The areas may change during a sleep, so each try starts afresh.
enum fault page_in(struct address_space *space, uint64_t address, unsigned access) {
  for (;;) {
    enum fault fault = try_page_in(space, address, access);
    if (fault == FAULT_AWAITS_FILE) {
      storage_wait();
    } else if (fault != FAULT_OUT_OF_MEMORY || !storage_make_room()) {
      return fault;
    }
  }
}

long user_span(struct address_space *space, uint64_t address, uint64_t bytes, unsigned access, uint8_t **span) {
  if (address >= SPACE_END) return -EFAULT;
  uint64_t needed = access == PROT_WRITE ? PAGE_WRITE : PAGE_READ;
  struct page page = page_table_find(space->page_table, address);
  while (!(*page.entry & needed)) {
    enum fault fault = page_in(space, address, access);
    if (fault) return fault == FAULT_OUT_OF_MEMORY ? -ENOMEM : -EFAULT;
    page = page_table_find(space->page_table, address);
  }
  *span = page_frame(*page.entry) + (address & (page.bytes - 1));

  uint64_t found = page_end(page, address) - address;
  while (found < bytes && address + found < SPACE_END) {
    page = page_table_find(space->page_table, address + found);
    if (!(*page.entry & needed) || page_frame(*page.entry) != *span + found) break;
    found += page.bytes;
  }
  return (long)min(found, bytes);
}

int user_read(struct address_space *space, void *destination, uint64_t source, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    uint8_t *span = NULL;
    long found = user_span(space, source + done, bytes - done, PROT_READ, &span);
    if (found < 0) return (int)found;
    memcpy((uint8_t *)destination + done, span, (size_t)found);
    done += (size_t)found;
  }
  return 0;
}

int user_write(struct address_space *space, uint64_t destination, const void *source, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    uint8_t *span = NULL;
    long found = user_span(space, destination + done, bytes - done, PROT_WRITE, &span);
    if (found < 0) return (int)found;
    memcpy(span, (const uint8_t *)source + done, (size_t)found);
    done += (size_t)found;
  }
  return 0;
}

int user_read_string(struct address_space *space, char *destination, uint64_t source, size_t capacity) {
  for (size_t done = 0; done < capacity;) {
    uint8_t *span = NULL;
    long found = user_span(space, source + done, capacity - done, PROT_READ, &span);
    if (found < 0) return (int)found;
    for (long i = 0; i < found; i++) {
      if (!(destination[done++] = (char)span[i])) return 0;
    }
  }
  return -ENAMETOOLONG;
}
