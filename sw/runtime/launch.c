// Launches.
#include <string.h>

#include "models/registers/kernel_abi.h"
#include "sw/runtime/device_heap.h"
#include "sw/runtime/kernels.h"
#include "sw/runtime/print.h"
#include "sw/runtime/streams.h"
#include "sw/runtime/textures.h"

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

static void pack_arguments(uint8_t *packed, const struct kernel_image_kernel *code, void *const *arguments) {
  const struct kernel_image_argument *places = kernel_image_arguments(gpuvp_image(), code);
  memset(packed, 0, code->argument_bytes);
  for (uint32_t i = 0; i < code->argument_count; i++)
    memcpy(packed + places[i].position, arguments[i], places[i].bytes);
}

static uint64_t volume(dim3 size) { return (uint64_t)size.x * size.y * size.z; }

static cudaError_t launch_kernel(const void *function, dim3 grid_size, dim3 block_size, void **arguments,
                                 size_t shared_bytes, cudaStream_t stream, uint32_t flags) {
  struct gpuvp_kernel *kernel;
  uint32_t stream_number;
  cudaError_t error = gpuvp_enter_stream(stream, &stream_number);
  if (!error) error = gpuvp_enter_kernel(&kernel, function);
  if (!error) error = gpuvp_update_references();
  if (error) return gpuvp_result(error);
  const struct kernel_image_kernel *code = kernel->code;
  const uint32_t bound = code->flags >> KERNEL_IMAGE_MAX_THREADS_SHIFT;
  if ((code->argument_count && !arguments) || code->argument_bytes > KERNEL_MAX_ARGUMENT_BYTES ||
      shared_bytes > gpuvp_max_dynamic_shared_bytes(kernel) || (bound && volume(block_size) > bound)) {
    return gpuvp_result(cudaErrorInvalidValue);
  }
  error = code->flags & KERNEL_IMAGE_ALLOCATES ? gpuvp_provide_heap() : cudaSuccess;
  if (error) return gpuvp_result(error);

  _Alignas(uint64_t) uint8_t packed[KERNEL_MAX_ARGUMENT_BYTES];
  pack_arguments(packed, code, arguments);
  struct gpuvp_launch_request launch = {
      .queue = stream_number,
      .flags = flags,
      .entry = code->entry_address,
      .grid_size = {grid_size.x, grid_size.y, grid_size.z},
      .block_size = {block_size.x, block_size.y, block_size.z},
      .registers = code->registers,
      .shared_bytes = code->shared_bytes + (uint32_t)shared_bytes,
      .stack_bytes = gpuvp_stack_bytes(kernel),
      .thread_local_bytes = code->thread_local_bytes,
      .arguments = address_of(packed),
      .name = address_of(kernel->name),
      .argument_bytes = code->argument_bytes,
      .name_bytes = kernel->name_bytes,
  };
  if (gpuvp_carveout(kernel, launch.shared_bytes, &launch.shared_carveout_bytes)) launch.flags |= GPUVP_LAUNCH_CARVEOUT;
  bool prints = code->flags & KERNEL_IMAGE_PRINTS;
  return gpuvp_result(prints ? gpuvp_launch_printing(&launch) : gpuvp_request(GPUVP_LAUNCH, &launch));
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid_size, dim3 block_size, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch_kernel(function, grid_size, block_size, arguments, shared_bytes, stream, 0);
}

// A block that fits nowhere is left for the launch to refuse.
cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid_size, dim3 block_size, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  int blocks = 0;
  if (volume(block_size) && volume(block_size) <= INT32_MAX) {
    cudaError_t error =
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, (int)volume(block_size), shared_bytes);
    if (error) return error;
  }
  if (blocks && volume(grid_size) > (uint64_t)blocks * gpuvp_device()->sms) {
    return gpuvp_result(cudaErrorCooperativeLaunchTooLarge);
  }
  return launch_kernel(function, grid_size, block_size, arguments, shared_bytes, stream, GPUVP_LAUNCH_COOPERATIVE);
}
