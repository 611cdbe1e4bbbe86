#include "sw/runtime/kernels.h"

#include "sw/runtime/device.h"
#include "sw/runtime/settings.h"

static uint32_t room(uint32_t limit, uint32_t used) { return limit > used ? limit - used : 0; }

uint32_t gpuvp_max_dynamic_shared_bytes(const struct gpuvp_kernel *kernel) {
  if (kernel->max_dynamic_shared_bytes >= 0) return (uint32_t)kernel->max_dynamic_shared_bytes;
  return room(usual_shared_bytes(gpuvp_device()), kernel->code->shared_bytes);
}

// Only a kernel whose need is unknown takes notice of cudaLimitStackSize.
uint32_t gpuvp_stack_bytes(const struct gpuvp_kernel *kernel) {
  const struct kernel_image_kernel *code = kernel->code;
  if (!(code->flags & KERNEL_IMAGE_OPEN_STACK)) return code->stack_bytes;
  uint32_t bytes = code->stack_bytes + room((uint32_t)gpuvp_limit(cudaLimitStackSize), KERNEL_IMAGE_SPARE_STACK_BYTES);
  return bytes > GPUVP_MAX_STACK_BYTES && code->stack_bytes <= GPUVP_MAX_STACK_BYTES ? GPUVP_MAX_STACK_BYTES : bytes;
}

cudaError_t gpuvp_enter_kernel(struct gpuvp_kernel **kernel, const void *function) {
  cudaError_t error = gpuvp_enter();
  if (error) return error;
  *kernel = gpuvp_find_kernel(function);
  return *kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

static int preferred_percent(const struct gpuvp_kernel *kernel) {
  static const int percents[] = {[cudaFuncCachePreferNone] = cudaSharedmemCarveoutDefault,
                                 [cudaFuncCachePreferShared] = cudaSharedmemCarveoutMaxShared,
                                 [cudaFuncCachePreferL1] = cudaSharedmemCarveoutMaxL1,
                                 [cudaFuncCachePreferEqual] = 50};
  if (kernel->shared_percent >= 0) return kernel->shared_percent;
  return percents[kernel->cache_preference ? kernel->cache_preference : gpuvp_cache_preference()];
}

// The store is divided in steps, which double up to all that may be shared memory. From Volta on they are 0, 8 KiB,
// 16 KiB and so on. Fermi's and Kepler's start at 16 KiB, and in the other generations shared memory is apart.
bool gpuvp_carveout(const struct gpuvp_kernel *kernel, uint64_t shared_bytes, uint64_t *carveout_bytes) {
  const struct gpuvp_device_request *device = gpuvp_device();
  int percent = preferred_percent(kernel), generation = capability_major(device);
  bool is_early = generation == 2 || generation == 3;
  if (percent < 0 || (!is_early && generation < 7)) return false;
  uint64_t wanted_bytes = (uint64_t)percent * device->sm_shared_bytes / 100, bytes = is_early ? 16 << 10 : 0;
  while (bytes < wanted_bytes || bytes < shared_bytes) bytes = bytes ? 2 * bytes : 8 << 10;
  *carveout_bytes = bytes < device->sm_shared_bytes ? bytes : device->sm_shared_bytes;
  return true;
}

static uint32_t max_block_threads(const struct kernel_image_kernel *code) {
  const struct gpuvp_device_request *device = gpuvp_device();
  uint64_t warp_registers = gpuvp_warp_registers(device, code->registers);
  uint64_t threads = warp_registers ? device->sm_registers / warp_registers * device->warp_size : UINT64_MAX;
  uint32_t bound = code->flags >> KERNEL_IMAGE_MAX_THREADS_SHIFT;
  if (bound && bound < threads) threads = bound;
  return threads < device->block_max_threads ? (uint32_t)threads : device->block_max_threads;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = attributes ? gpuvp_enter_kernel(&kernel, function) : cudaErrorInvalidValue;
  if (error) return gpuvp_result(error);
  const int version = COMPILED_CAPABILITY;
  *attributes = (struct cudaFuncAttributes){
      .sharedSizeBytes = kernel->code->shared_bytes,
      .constSizeBytes = gpuvp_image()->segments[KERNEL_IMAGE_CONSTANTS].memory_bytes,
      .localSizeBytes = gpuvp_stack_bytes(kernel),
      .maxThreadsPerBlock = (int)max_block_threads(kernel->code),
      .numRegs = (int)kernel->code->registers,
      .ptxVersion = version,
      .binaryVersion = version,
      .maxDynamicSharedSizeBytes = (int)gpuvp_max_dynamic_shared_bytes(kernel),
      .preferredShmemCarveout = kernel->shared_percent,
  };
  return cudaSuccess;
}

static bool set_attribute(struct gpuvp_kernel *kernel, enum cudaFuncAttribute attribute, int value) {
  switch (attribute) {
  case cudaFuncAttributeMaxDynamicSharedMemorySize:
    if (value < 0 || (uint32_t)value > room(gpuvp_device()->sm_shared_bytes, kernel->code->shared_bytes)) return false;
    kernel->max_dynamic_shared_bytes = value;
    return true;
  case cudaFuncAttributePreferredSharedMemoryCarveout:
    if (value < -1 || value > 100) return false;
    kernel->shared_percent = value;
    return true;
  }
  return false;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = gpuvp_enter_kernel(&kernel, function);
  return gpuvp_result(error || set_attribute(kernel, attribute, value) ? error : cudaErrorInvalidValue);
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference) {
  struct gpuvp_kernel *kernel;
  if ((unsigned)preference > cudaFuncCachePreferEqual) return gpuvp_result(cudaErrorInvalidValue);
  cudaError_t error = gpuvp_enter_kernel(&kernel, function);
  if (!error) kernel->cache_preference = preference;
  return gpuvp_result(error);
}

// As on a V100, banks are four bytes wide whatever is asked.
cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig banks) {
  struct gpuvp_kernel *kernel;
  if ((unsigned)banks > cudaSharedMemBankSizeEightByte) return gpuvp_result(cudaErrorInvalidValue);
  return gpuvp_result(gpuvp_enter_kernel(&kernel, function));
}

// 0 if such a block cannot be launched.
static uint32_t resident_blocks(const struct gpuvp_kernel *kernel, uint32_t threads, size_t shared_bytes) {
  const struct kernel_image_kernel *code = kernel->code;
  if (threads > max_block_threads(code) || shared_bytes > gpuvp_max_dynamic_shared_bytes(kernel)) return 0;
  struct gpuvp_device_request device = *gpuvp_device();
  uint64_t block_bytes = code->shared_bytes + shared_bytes, carveout_bytes;
  if (gpuvp_carveout(kernel, block_bytes, &carveout_bytes)) device.sm_shared_bytes = (uint32_t)carveout_bytes;
  return (uint32_t)gpuvp_blocks_per_sm(&device, threads, code->registers, block_bytes);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function, int block_threads,
                                                          size_t shared_bytes) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = blocks && block_threads > 0 ? gpuvp_enter_kernel(&kernel, function) : cudaErrorInvalidValue;
  if (!error) *blocks = (int)resident_blocks(kernel, (uint32_t)block_threads, shared_bytes);
  return gpuvp_result(error);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int block_threads,
                                                                   size_t shared_bytes, unsigned flags) {
  if (flags & ~(unsigned)cudaOccupancyDisableCachingOverride) return gpuvp_result(cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block_threads, shared_bytes);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, const void *function, int blocks,
                                                      int block_threads) {
  struct gpuvp_kernel *kernel;
  bool valid = shared_bytes && blocks > 0 && block_threads > 0;
  cudaError_t error = valid ? gpuvp_enter_kernel(&kernel, function) : cudaErrorInvalidValue;
  if (error) return gpuvp_result(error);
  if (resident_blocks(kernel, (uint32_t)block_threads, 0) < (uint32_t)blocks)
    return gpuvp_result(cudaErrorInvalidValue);
  uint32_t share = gpuvp_device()->sm_shared_bytes / (uint32_t)blocks;
  share = room(share - share % KERNEL_SHARED_UNIT_BYTES, kernel->code->shared_bytes);
  *shared_bytes = share < gpuvp_max_dynamic_shared_bytes(kernel) ? share : gpuvp_max_dynamic_shared_bytes(kernel);
  return cudaSuccess;
}

// The largest of the blocks that put the most threads on an SM, and the grid that then fills the GPU.
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid_blocks, int *block_threads, const void *function,
                                               size_t shared_bytes, int thread_limit) {
  struct gpuvp_kernel *kernel;
  cudaError_t error =
      grid_blocks && block_threads && thread_limit >= 0 ? gpuvp_enter_kernel(&kernel, function) : cudaErrorInvalidValue;
  if (error) return gpuvp_result(error);
  const struct gpuvp_device_request *device = gpuvp_device();
  uint32_t threads = max_block_threads(kernel->code), best_threads = 0, best_blocks = 0;
  if (thread_limit && (uint32_t)thread_limit < threads) threads = (uint32_t)thread_limit;
  for (; threads > 0; threads = (threads - 1) / device->warp_size * device->warp_size) {
    uint32_t blocks = resident_blocks(kernel, threads, shared_bytes);
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_blocks = blocks;
    best_threads = threads;
  }
  *grid_blocks = (int)(best_blocks * device->sms);
  *block_threads = (int)best_threads;
  return cudaSuccess;
}
