// Checks a launch, finds it stacks, and queues it. Whatever the GPU would refuse is refused here, since an error on
// the GPU costs the program its context.
#include "models/registers/kernel_abi.h"
#include "sw/driver/requests.h"
#include "sw/driver/stacks.h"

#define STACK_ALIGNMENT 16

static uint64_t volume(const uint32_t size[3]) { return (uint64_t)size[0] * size[1] * size[2]; }

static bool shape_is_valid(const struct gpuvp_device_request *device, const struct gpuvp_launch_request *launch) {
  for (int axis = 0; axis < 3; axis++) {
    if (!launch->grid_size[axis] || launch->grid_size[axis] > device->max_grid_size[axis]) return false;
    if (!launch->block_size[axis] || launch->block_size[axis] > device->max_block_size[axis]) return false;
  }
  return volume(launch->block_size) <= device->block_max_threads;
}

static bool sizes_are_valid(const struct gpuvp_device_request *device, const struct gpuvp_launch_request *launch) {
  return launch->shared_bytes <= device->sm_shared_bytes && launch->stack_bytes <= GPUVP_MAX_STACK_BYTES &&
         launch->thread_local_bytes <= launch->stack_bytes &&
         (launch->stack_bytes | launch->thread_local_bytes) % STACK_ALIGNMENT == 0 &&
         launch->argument_bytes <= KERNEL_MAX_ARGUMENT_BYTES;
}

static struct gpu_launch_options options_of(struct gpuvp_context *context, const struct gpuvp_launch_request *launch) {
  struct gpu_launch_options options = {.priority = driver_stream(context, launch->queue)->priority};
  if (launch->flags & GPUVP_LAUNCH_CARVEOUT) {
    options.flags = GPU_LAUNCH_CARVEOUT;
    options.shared_carveout_bytes = (uint32_t)smaller(launch->shared_carveout_bytes, UINT32_MAX);
  }
  if (launch->flags & GPUVP_LAUNCH_COOPERATIVE) options.flags |= GPU_LAUNCH_COOPERATIVE;
  return options;
}

static enum gpuvp_status queue_launch(struct gpuvp_context *context, struct command_queue *queue,
                                      const struct gpuvp_launch_request *launch, uint64_t stack_offset,
                                      uint32_t stack_blocks) {
  const struct gpuvp_services *services = &context->driver->services;
  uint16_t name_bytes = (uint16_t)smaller(launch->name_bytes, GPU_MAX_NAME_BYTES);
  struct gpu_launch_options options = options_of(context, launch);
  uint32_t plain_bytes = gpu_launch_command_bytes(launch->argument_bytes, name_bytes);
  uint32_t bytes = plain_bytes + (options.flags || options.priority ? (uint32_t)sizeof options : 0);
  struct gpu_launch_command *command = driver_queue_reserve(queue, bytes);
  *command = (struct gpu_launch_command){
      .header = {GPU_COMMAND_LAUNCH, bytes},
      .entry = launch->entry,
      .grid_size = {launch->grid_size[0], launch->grid_size[1], launch->grid_size[2]},
      .block_size = {launch->block_size[0], launch->block_size[1], launch->block_size[2]},
      .registers = launch->registers,
      .shared_bytes = launch->shared_bytes,
      .stack_bytes = launch->stack_bytes,
      .thread_local_bytes = launch->thread_local_bytes,
      .stack_address = GPUVP_STACK_POOL_START + stack_offset,
      .stack_blocks = stack_blocks,
      .argument_bytes = (uint16_t)launch->argument_bytes,
      .name_bytes = name_bytes,
  };
  uint8_t *arguments = (uint8_t *)(command + 1), *name = arguments + launch->argument_bytes;
  void *system = services->system, *process = context->process;
  if (!services->copy_from_process(system, process, arguments, launch->arguments, launch->argument_bytes) ||
      !services->copy_from_process(system, process, name, launch->name, name_bytes)) {
    return GPUVP_INVALID_VALUE;
  }
  if (bytes > plain_bytes) *(struct gpu_launch_options *)((uint8_t *)command + plain_bytes) = options;
  driver_queue_commit(queue, bytes);
  if (launch->flags & GPUVP_LAUNCH_MARKED) driver_channel(context, queue)->marked = queue->written;
  return GPUVP_OK;
}

enum gpuvp_status driver_launch(struct gpuvp_context *context, struct gpuvp_launch_request *request) {
  const struct gpuvp_device_request *device = &context->driver->device;
  if (request->flags & ~(GPUVP_LAUNCH_MARKED | GPUVP_LAUNCH_CARVEOUT | GPUVP_LAUNCH_COOPERATIVE))
    return GPUVP_UNSUPPORTED;
  if (!shape_is_valid(device, request)) return GPUVP_INVALID_CONFIGURATION;
  if (!driver_stream(context, request->queue) || !sizes_are_valid(device, request)) return GPUVP_INVALID_VALUE;
  uint32_t threads = (uint32_t)volume(request->block_size);
  uint64_t sm_blocks = gpuvp_blocks_per_sm(device, threads, request->registers, request->shared_bytes);
  uint64_t resident_blocks = smaller(volume(request->grid_size), context->sms * sm_blocks);
  if (!resident_blocks) return GPUVP_OUT_OF_RESOURCES;

  struct command_queue *queue = driver_context_queue(context, request->queue);
  if (!request->stack_bytes) return queue_launch(context, queue, request, 0, 0);
  uint64_t slot_bytes = gpu_stack_slot_bytes(threads, device->warp_size, request->stack_bytes);
  struct range stacks = driver_stacks_assign(context, driver_channel(context, queue), slot_bytes, resident_blocks);
  if (stacks.start == stacks.end) return GPUVP_OUT_OF_MEMORY;
  return queue_launch(context, queue, request, stacks.start, (uint32_t)((stacks.end - stacks.start) / slot_bytes));
}
