// Launches, and the attributes and occupancy of kernels.
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/runtime/device.h"
#include "sw/runtime/image.h"
#include "sw/runtime/print.h"
#include "sw/runtime/resources.h"
#include "sw/runtime/settings.h"

// `kernel<<<...>>>(arguments)` pushes its configuration, works out its arguments, which may launch other kernels,
// and then pops it.
#define MAX_NESTED_LAUNCHES 16

static _Thread_local struct configuration {
  dim3 grid_size, block_size;
  size_t shared_bytes;
  cudaStream_t stream;
} configurations[MAX_NESTED_LAUNCHES];
static _Thread_local unsigned configuration_count;

// Anything but 0 makes the program skip the launch.
unsigned __cudaPushCallConfiguration(dim3 grid_size, dim3 block_size, size_t shared_bytes, cudaStream_t stream) {
  if (configuration_count == MAX_NESTED_LAUNCHES) return gpuvp_result(cudaErrorLaunchOutOfResources);
  configurations[configuration_count++] = (struct configuration){grid_size, block_size, shared_bytes, stream};
  return 0;
}

// With none pushed it gives an empty grid, which the launch that follows refuses.
cudaError_t __cudaPopCallConfiguration(dim3 *grid_size, dim3 *block_size, size_t *shared_bytes, cudaStream_t *stream) {
  bool missing = configuration_count == 0;
  struct configuration top = missing ? (struct configuration){0} : configurations[--configuration_count];
  *grid_size = top.grid_size;
  *block_size = top.block_size;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  return missing ? cudaErrorMissingConfiguration : cudaSuccess;
}

static uint32_t room(uint32_t limit, uint32_t used) { return limit > used ? limit - used : 0; }

static uint32_t max_dynamic_shared_bytes(const struct gpuvp_kernel *kernel) {
  if (kernel->max_dynamic_shared_bytes >= 0) return (uint32_t)kernel->max_dynamic_shared_bytes;
  return room(usual_shared_bytes(gpuvp_device()), kernel->code->shared_bytes);
}

// Only a kernel whose need is unknown takes notice of cudaLimitStackSize.
static uint32_t stack_bytes(const struct kernel_image_kernel *code) {
  if (!(code->flags & KERNEL_IMAGE_OPEN_STACK)) return code->stack_bytes;
  uint32_t bytes = code->stack_bytes + room((uint32_t)gpuvp_limit(cudaLimitStackSize), KERNEL_IMAGE_SPARE_STACK_BYTES);
  return bytes > GPUVP_MAX_STACK_BYTES && code->stack_bytes <= GPUVP_MAX_STACK_BYTES ? GPUVP_MAX_STACK_BYTES : bytes;
}

static cudaError_t enter_kernel(struct gpuvp_kernel **kernel, const void *function) {
  cudaError_t error = gpuvp_enter();
  if (error) return error;
  *kernel = gpuvp_find_kernel(function);
  return *kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

static void pack_arguments(uint8_t *packed, const struct kernel_image_kernel *code, void *const *arguments) {
  const struct kernel_image_argument *places = kernel_image_arguments(gpuvp_image(), code);
  memset(packed, 0, code->argument_bytes);
  for (uint32_t i = 0; i < code->argument_count; i++)
    memcpy(packed + places[i].position, arguments[i], places[i].bytes);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid_size, dim3 block_size, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = gpuvp_enter_stream(stream);
  if (!error) error = enter_kernel(&kernel, function);
  if (error) return gpuvp_result(error);
  const struct kernel_image_kernel *code = kernel->code;
  if ((code->argument_count && !arguments) || code->argument_bytes > KERNEL_MAX_ARGUMENT_BYTES ||
      shared_bytes > max_dynamic_shared_bytes(kernel)) {
    return gpuvp_result(cudaErrorInvalidValue);
  }

  _Alignas(uint64_t) uint8_t packed[KERNEL_MAX_ARGUMENT_BYTES];
  pack_arguments(packed, code, arguments);
  struct gpuvp_launch_request launch = {
      .entry = code->entry_address,
      .grid_size = {grid_size.x, grid_size.y, grid_size.z},
      .block_size = {block_size.x, block_size.y, block_size.z},
      .registers = code->registers,
      .shared_bytes = code->shared_bytes + (uint32_t)shared_bytes,
      .stack_bytes = stack_bytes(code),
      .thread_local_bytes = code->thread_local_bytes,
      .arguments = address_of(packed),
      .name = address_of(kernel->name),
      .argument_bytes = code->argument_bytes,
      .name_bytes = kernel->name_bytes,
  };
  bool prints = code->flags & KERNEL_IMAGE_PRINTS;
  return gpuvp_result(prints ? gpuvp_launch_printing(&launch) : gpuvp_request(GPUVP_LAUNCH, &launch));
}

static uint32_t max_block_threads(const struct kernel_image_kernel *code) {
  const struct gpuvp_device_request *device = gpuvp_device();
  uint64_t warp_registers = gpuvp_warp_registers(device, code->registers);
  uint64_t threads = warp_registers ? device->sm_registers / warp_registers * device->warp_size : UINT64_MAX;
  return threads < device->block_max_threads ? (uint32_t)threads : device->block_max_threads;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = attributes ? enter_kernel(&kernel, function) : cudaErrorInvalidValue;
  if (error) return gpuvp_result(error);
  const int version = COMPUTE_CAPABILITY_MAJOR * 10 + COMPUTE_CAPABILITY_MINOR;
  *attributes = (struct cudaFuncAttributes){
      .sharedSizeBytes = kernel->code->shared_bytes,
      .constSizeBytes = gpuvp_image()->segments[KERNEL_IMAGE_CONSTANTS].memory_bytes,
      .localSizeBytes = stack_bytes(kernel->code),
      .maxThreadsPerBlock = (int)max_block_threads(kernel->code),
      .numRegs = (int)kernel->code->registers,
      .ptxVersion = version,
      .binaryVersion = version,
      .maxDynamicSharedSizeBytes = (int)max_dynamic_shared_bytes(kernel),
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
  case cudaFuncAttributePreferredSharedMemoryCarveout:  // a hint, and the SMs do not take it
    if (value < -1 || value > 100) return false;
    kernel->shared_percent = value;
    return true;
  }
  return false;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = enter_kernel(&kernel, function);
  return gpuvp_result(error || set_attribute(kernel, attribute, value) ? error : cudaErrorInvalidValue);
}

// A hint, and the SMs do not take it.
cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference) {
  struct gpuvp_kernel *kernel;
  return gpuvp_result((unsigned)preference > cudaFuncCachePreferEqual ? cudaErrorInvalidValue
                                                                      : enter_kernel(&kernel, function));
}

// 0 if such a block cannot be launched.
static uint32_t resident_blocks(const struct gpuvp_kernel *kernel, uint32_t threads, size_t shared_bytes) {
  const struct kernel_image_kernel *code = kernel->code;
  if (threads > max_block_threads(code) || shared_bytes > max_dynamic_shared_bytes(kernel)) return 0;
  return (uint32_t)gpuvp_blocks_per_sm(gpuvp_device(), threads, code->registers, code->shared_bytes + shared_bytes);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function, int block_threads,
                                                          size_t shared_bytes) {
  struct gpuvp_kernel *kernel;
  cudaError_t error = blocks && block_threads > 0 ? enter_kernel(&kernel, function) : cudaErrorInvalidValue;
  if (!error) *blocks = (int)resident_blocks(kernel, (uint32_t)block_threads, shared_bytes);
  return gpuvp_result(error);
}

// The largest of the blocks that put the most threads on an SM, and the grid that then fills the GPU.
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid_blocks, int *block_threads, const void *function,
                                               size_t shared_bytes, int thread_limit) {
  struct gpuvp_kernel *kernel;
  cudaError_t error =
      grid_blocks && block_threads && thread_limit >= 0 ? enter_kernel(&kernel, function) : cudaErrorInvalidValue;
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
