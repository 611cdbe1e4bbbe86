// Launches a kernel with no driver: through the GPU's registers and its aperture alone, with translation off.
#include "bare_metal.h"

enum { RING = 0x1000, CODE = 0x2000, RESULTS = 0x3000 };  // in GPU memory
enum { BLOCKS = 4, THREADS = 64 };

KERNEL squares(uint32_t *const *results) { (*results)[thread_number()] = thread_number() * thread_number(); }

static const struct simple_launch command = {
    .launch = {.header = {GPU_COMMAND_LAUNCH, sizeof command},
               .entry = CODE,
               .grid_size = {BLOCKS, 1, 1},
               .block_size = {THREADS, 1, 1},
               .registers = 8,
               .argument_bytes = sizeof command.argument,
               .name_bytes = sizeof command.name},
    .argument = RESULTS,
    .name = "squares",
};

void run(const void *device_tree) {
  (void)device_tree;
  if (GPU_REGISTER(GPU_IDENTITY) != GPU_IDENTITY_VALUE) finish("no GPU\n", 1);
  copy_to_gpu(CODE, __start_kernel, __stop_kernel);
  copy_to_gpu(RING, &command, &command + 1);

  GPU_REGISTER(QUEUE(RING_SPACE)) = GPU_SPACE_PHYSICAL;
  GPU_REGISTER(QUEUE(RING_ADDRESS)) = RING;
  GPU_REGISTER(QUEUE(RING_BYTES)) = 4096;
  GPU_REGISTER(QUEUE(DOORBELL)) = sizeof command;
  while (GPU_REGISTER(QUEUE(STATE)) == GPU_QUEUE_BUSY) continue;
  if (GPU_REGISTER(QUEUE(ERROR))) finish("the launch failed\n", 1);

  for (uint32_t index = 0; index < BLOCKS * THREADS; index++) {
    if (GPU_MEMORY(uint32_t, RESULTS)[index] != index * index) finish("squares: FAIL\n", 1);
  }
  finish("squares: 256 of 256 right\n", 0);
}
