#include "sw/runtime/device_heap.h"

#include <stdlib.h>

#include "sw/device/heap.h"
#include "sw/runtime/image.h"
#include "sw/runtime/memory.h"
#include "sw/runtime/settings.h"

static bool exists;

bool gpuvp_heap_exists(void) { return exists; }
void gpuvp_forget_heap(void) { exists = false; }

static cudaError_t create_heap(uint64_t granules) {
  const uint64_t bitmap_bytes = heap_bitmap_bytes(granules);
  struct gpuvp_allocate_request allocation = {.bytes = granules * HEAP_GRANULE_BYTES + bitmap_bytes};
  cudaError_t error = gpuvp_request(GPUVP_ALLOCATE, &allocation);
  if (error) return error;
  const struct device_heap heap = {.address = allocation.address,
                                   .bitmap_address = allocation.address + granules * HEAP_GRANULE_BYTES,
                                   .granules = granules};
  void *zeros = calloc(bitmap_bytes, 1);
  error = zeros ? gpuvp_upload(heap.bitmap_address, zeros, bitmap_bytes) : cudaErrorMemoryAllocation;
  free(zeros);
  return error ? error : gpuvp_upload(gpuvp_image()->heap_address, &heap, sizeof heap);
}

cudaError_t gpuvp_provide_heap(void) {
  gpuvp_lock();
  uint64_t granules = gpuvp_limit(cudaLimitMallocHeapSize) / HEAP_GRANULE_BYTES;
  cudaError_t error = exists || !granules ? cudaSuccess : create_heap(granules);
  exists = !error;
  gpuvp_unlock();
  return error;
}
