// System calls on a process's memory.
#include <linux/fcntl.h>

#include "sw/firmware/calls/calls.h"

enum { ALL_PROTECTIONS = PROT_READ | PROT_WRITE | PROT_EXEC };

// As in Linux, only a request that could never be met is refused. Others may run out later, when they are touched.
static bool could_fit(uint64_t bytes) { return bytes <= frames_total_bytes(); }

// The end of the pages that a call names, or 0 if they are no range of a process.
static uint64_t range_end(uint64_t start, uint64_t bytes) {
  bool valid = start % PAGE_BYTES == 0 && start < SPACE_END && bytes <= SPACE_END - start;
  return valid ? align_up(start + bytes, PAGE_BYTES) : 0;
}

static long sys_brk(uint64_t wanted) {
  struct address_space *space = &this_process()->space;
  if (wanted < space->heap_start || !could_fit(wanted - space->heap_start)) return (long)space->heap_end;
  uint64_t old_end = align_up(space->heap_end, PAGE_BYTES), end = align_up(wanted, PAGE_BYTES);
  struct area growth = {.start = old_end, .end = end, .protection = PROT_READ | PROT_WRITE};
  bool done = end == old_end;
  if (end < old_end) done = space_unmap(space, end, old_end) == 0;
  if (end > old_end) done = space_is_free(space, old_end, end - old_end) && space_map(space, &growth) == 0;
  if (done) space->heap_end = wanted;
  return (long)space->heap_end;
}

static long attach_file(struct area *area, uint64_t flags, uint64_t descriptor, uint64_t offset) {
  struct file *file = file_at(descriptor);
  if (!file) return -EBADF;
  if (!file->seekable || file->system) return -ENODEV;
  if (offset % PAGE_BYTES || offset > INT64_MAX) return -EINVAL;
  area->file = file;
  area->file_offset = offset;
  area->shared = flags & MAP_SHARED;
  if (!file_allows(file, FILE_READ)) return -EACCES;
  if (area->shared && file_allows(file, FILE_WRITE) && file->flags & O_APPEND) return -EACCES;
  return area->shared && area->protection & PROT_WRITE && !file_allows(file, FILE_WRITE) ? -EACCES : 0;
}

// Returns a free range's start, or a negated errno.
static long place(struct address_space *space, uint64_t wanted, uint64_t bytes, uint64_t flags) {
  if (wanted % PAGE_BYTES == 0 && space_is_free(space, wanted, bytes)) return (long)wanted;
  if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) {
    uint64_t start = space_find_room(space, bytes);
    return start ? (long)start : -ENOMEM;
  }
  if (wanted % PAGE_BYTES) return -EINVAL;
  if (!space_allows(wanted, bytes)) return -ENOMEM;
  long error = flags & MAP_FIXED_NOREPLACE ? -EEXIST : space_unmap(space, wanted, wanted + bytes);
  return error ? error : (long)wanted;
}

static long sys_mmap(uint64_t wanted, uint64_t bytes, uint64_t protection, uint64_t flags, uint64_t descriptor,
                     uint64_t offset) {
  struct address_space *space = &this_process()->space;
  if (!bytes || !(flags & (MAP_SHARED | MAP_PRIVATE))) return -EINVAL;
  if (bytes > SPACE_END) return -ENOMEM;
  bytes = align_up(bytes, PAGE_BYTES);

  struct area area = {.protection = protection & ALL_PROTECTIONS, .stack = flags & MAP_STACK};
  long error = flags & MAP_ANONYMOUS ? 0 : attach_file(&area, flags, descriptor, offset);
  if (error) return error;
  if (!area.file && protection & PROT_WRITE && !(flags & MAP_NORESERVE) && !could_fit(bytes)) return -ENOMEM;
  long start = place(space, wanted, bytes, flags);
  if (start < 0) return start;
  area.start = (uint64_t)start;
  area.end = area.start + bytes;
  return space_map(space, &area) < 0 ? -ENOMEM : start;
}

static long sys_munmap(uint64_t start, uint64_t bytes) {
  uint64_t end = range_end(start, bytes);
  return end > start ? space_unmap(&this_process()->space, start, end) : -EINVAL;
}

// The same memory as that of `area` from an address on, at another place.
static struct area continuation(const struct area *area, uint64_t from, uint64_t start, uint64_t bytes) {
  struct area result = *area;
  result.file_offset += from - area->start;
  result.start = start;
  result.end = start + bytes;
  return result;
}

static long sys_mremap(uint64_t start, uint64_t old_bytes, uint64_t bytes, uint64_t flags) {
  struct address_space *space = &this_process()->space;
  uint64_t old_end = range_end(start, old_bytes);
  if (old_end <= start || !bytes || flags & ~(uint64_t)MREMAP_MAYMOVE) return -EINVAL;
  const struct area *area = space_find_area(space, start);
  if (!area || area->end < old_end) return -EFAULT;
  if (bytes > SPACE_END) return -ENOMEM;
  bytes = align_up(bytes, PAGE_BYTES);
  uint64_t end = start + bytes;

  if (end <= old_end) return end < old_end && space_unmap(space, end, old_end) < 0 ? -ENOMEM : (long)start;
  if (!area->file && !could_fit(bytes)) return -ENOMEM;
  if (space_is_free(space, old_end, end - old_end)) {
    struct area growth = continuation(area, old_end, old_end, end - old_end);
    return space_map(space, &growth) < 0 ? -ENOMEM : (long)start;
  }
  struct area moved = continuation(area, start, flags ? space_find_room(space, bytes) : 0, bytes);
  if (!moved.start || space_map(space, &moved) < 0) return -ENOMEM;
  if (space_move_pages(space, start, old_end, moved.start) < 0) {
    space_unmap(space, moved.start, moved.end);
    return -ENOMEM;
  }
  space_unmap(space, start, old_end);
  return (long)moved.start;
}

// For the calls whose whole range must be mapped. Returns its end, or a negated errno.
static long mapped_end(uint64_t start, uint64_t bytes) {
  if (start % PAGE_BYTES) return -EINVAL;
  uint64_t end = range_end(start, bytes);
  return end && space_is_mapped(&this_process()->space, start, end) ? (long)end : -ENOMEM;
}

static long sys_mprotect(uint64_t start, uint64_t bytes, uint64_t protection) {
  long end = mapped_end(start, bytes);
  return end < 0 ? end : space_protect(&this_process()->space, start, (uint64_t)end, protection & ALL_PROTECTIONS);
}

static long sys_madvise(uint64_t start, uint64_t bytes, uint64_t advice) {
  long end = mapped_end(start, bytes);
  if (end < 0) return end;
  return advice == MADV_DONTNEED ? space_discard(&this_process()->space, start, (uint64_t)end) : 0;
}

static long sys_msync(uint64_t start, uint64_t bytes) {
  long end = mapped_end(start, bytes);
  return end < 0 ? end : space_write_back(&this_process()->space, start, (uint64_t)end);
}

static long sys_riscv_flush_icache(void) {
  cores_flush(this_process()->space.page_table, STALE_CODE);
  return 0;
}

// clang-format off
const system_call memory_calls[SYSTEM_CALL_LIMIT] = {
    SERVED(brk), SERVED(mmap), SERVED(munmap), SERVED(mremap), SERVED(mprotect), SERVED(madvise), SERVED(msync),
    SERVED(riscv_flush_icache),
    // No page is ever swapped out.
    SERVED_BY(mlock, succeed), SERVED_BY(munlock, succeed),
    SERVED_BY(mlockall, succeed), SERVED_BY(munlockall, succeed),
};
// clang-format on
