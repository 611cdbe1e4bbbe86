// free and delete for kernels. A pointer that malloc did not give, or that was freed already, stops the kernel.
#include "sw/device/heap_blocks.h"

struct device_heap __gpuvp_heap;

void free(void *pointer) {
  if (!pointer) return;
  struct header *header = (struct header *)pointer - 1;
  uint64_t first = ((uint64_t)header - __gpuvp_heap.address) / HEAP_GRANULE_BYTES;
  if (first >= __gpuvp_heap.granules || header->seal != seal_of(header)) __builtin_trap();
  uint64_t count = header->granules;
  header->seal = 0;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  release(first, first + count);
  give_back(count);
}

// operator delete and delete[], by their mangled names.
void _ZdlPv(void *pointer) { free(pointer); }
void _ZdaPv(void *pointer) { free(pointer); }
void _ZdlPvm(void *pointer, size_t bytes __attribute__((unused))) { free(pointer); }
void _ZdaPvm(void *pointer, size_t bytes __attribute__((unused))) { free(pointer); }
