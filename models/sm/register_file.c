#include "models/sm/register_file.h"

#include <sys/mman.h>

enum {
  ROWS_PER_PLANE = 8,
  PLANES = (ROW_COUNT + ROWS_PER_PLANE - 1) / ROWS_PER_PLANE,
  // Without it, a warp's planes would compete for the same sets of the real machine's caches.
  PLANE_SKEW_BYTES = 5 * 2048,
  // Past this many warps, huge pages are cheaper than the faults that they save.
  WARPS_FOR_HUGE_PAGES = 256,
};

void register_file_init(struct register_file *file, uint32_t warps, uint32_t warp_size) {
  *file = (struct register_file){.row_bytes = warp_size / GROUP_LANES * GROUP_BYTES};
  file->plane_bytes = warps * ROWS_PER_PLANE * file->row_bytes + PLANE_SKEW_BYTES;
  sparse_memory_init(&file->storage, (uint64_t)PLANES * file->plane_bytes);
}

void register_file_destroy(struct register_file *file) { sparse_memory_destroy(&file->storage); }

uint32_t register_row_offset(const struct register_file *file, unsigned row) {
  return row / ROWS_PER_PLANE * file->plane_bytes + row % ROWS_PER_PLANE * file->row_bytes;
}

uint8_t *register_file_take(struct register_file *file) {
  uint8_t *registers = file->free_warps;
  if (registers) {
    memcpy((void *)&file->free_warps, registers + register_row_offset(file, ROW_DISCARD), sizeof registers);
    return registers;
  }
  if (file->warps_used == WARPS_FOR_HUGE_PAGES) madvise(file->storage.bytes, file->storage.size, MADV_HUGEPAGE);
  return file->storage.bytes + (size_t)file->warps_used++ * ROWS_PER_PLANE * file->row_bytes;
}

void register_file_give_back(struct register_file *file, uint8_t *registers) {
  memcpy(registers + register_row_offset(file, ROW_DISCARD), (const void *)&file->free_warps, sizeof registers);
  file->free_warps = registers;
}
