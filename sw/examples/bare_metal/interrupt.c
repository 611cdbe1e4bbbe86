// Sleeps while a kernel runs, and takes its interrupt. The commands lie in RAM, where the GPU also copies the results.
#include "bare_metal.h"

enum { CODE = 0x2000, RESULTS = 0x3000 };  // in GPU memory
enum { BLOCKS = 4, THREADS = 64 };

KERNEL cubes(uint32_t *const *results) {
  const uint32_t number = thread_number();
  (*results)[number] = number * number * number;
}

static uint32_t results[BLOCKS * THREADS];

static const struct {
  struct simple_launch launch;
  struct gpu_copy_command copy;
  struct gpu_signal_command signal;
} commands = {
    SIMPLE_LAUNCH("cubes", CODE, BLOCKS, THREADS, RESULTS),
    {.header = {GPU_COMMAND_COPY, sizeof commands.copy},
     .source = RESULTS,
     .source_space = GPU_SPACE_PHYSICAL,
     .destination = (uintptr_t)results,
     .destination_space = GPU_SPACE_HOST,
     .bytes = sizeof results},
    {.header = {GPU_COMMAND_SIGNAL, sizeof commands.signal}, .flags = GPU_SIGNAL_INTERRUPT},
};

static volatile uint32_t causes;

HANDLER take_interrupt(void) {
  const uint32_t source = PLIC(PLIC_CLAIM), status = GPU_REGISTER(GPU_INTERRUPT_STATUS);
  causes |= status;
  GPU_REGISTER(GPU_INTERRUPT_ACKNOWLEDGE) = status;
  (void)GPU_REGISTER(GPU_INTERRUPT_STATUS);  // writes are posted; after a read, the line has fallen
  PLIC(PLIC_CLAIM) = source;
}

void run(const void *device_tree) {
  (void)device_tree;
  copy_to_gpu(CODE, __start_kernel, __stop_kernel);
  connect_interrupt(BOARD_GPU_INTERRUPT, take_interrupt);
  GPU_REGISTER(GPU_INTERRUPT_ENABLE) = GPU_INTERRUPT_SIGNAL(0) | GPU_INTERRUPT_ERROR;

  submit_from_ram(&commands, sizeof commands);
  while (!causes) sleep_until_interrupt();
  if (causes != GPU_INTERRUPT_SIGNAL(0)) finish("the queue stopped\n", 1);

  for (uint32_t index = 0; index < BLOCKS * THREADS; index++) {
    if (results[index] != index * index * index) finish("cubes: FAIL\n", 1);
  }
  finish("cubes: 256 of 256 right, after the interrupt\n", 0);
}
