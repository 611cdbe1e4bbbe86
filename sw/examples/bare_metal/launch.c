// A bare-metal image that launches a kernel with no driver: through the GPU's registers and its aperture alone, with
// translation off. Run it with `gpuvp run --firmware build/lib/gpuvp/examples/launch.elf`.
#include "models/registers/board.h"
#include "models/registers/gpu.h"
#include "models/registers/kernel_abi.h"
#include "models/registers/semihosting.h"

#define REGISTER(offset) (*(volatile uint32_t *)(BOARD_GPU_BASE + (offset)))
#define GPU_MEMORY(address) ((volatile uint32_t *)(BOARD_GPU_BASE + GPU_APERTURE + (address)))

enum { RING = 0x1000, CODE = 0x2000, RESULTS = 0x3000 };  // in GPU memory
enum { BLOCKS = 4, THREADS = 64 };

// Runs on the GPU. It calls nothing and uses no global, so its bytes work at any address, and need no stack.
__attribute__((section("kernel"), used, aligned(4))) static void squares(uint32_t *const *results) {
  uint32_t block, thread;
  __asm__("csrr %0, %1" : "=r"(block) : "i"(KERNEL_CSR_BLOCK_INDEX_X));
  __asm__("csrr %0, %1" : "=r"(thread) : "i"(KERNEL_CSR_THREAD_INDEX_X));
  uint32_t index = block * THREADS + thread;
  (*results)[index] = index * index;
}
extern const char __start_kernel[], __stop_kernel[];  // the linker marks the section's ends

static const struct {
  struct gpu_launch_command launch;
  uint64_t argument;
  char name[8];
} command = {{.header = {GPU_COMMAND_LAUNCH, sizeof command},
              .entry = CODE,
              .grid_size = {BLOCKS, 1, 1},
              .block_size = {THREADS, 1, 1},
              .registers = 8,
              .argument_bytes = sizeof command.argument,
              .name_bytes = sizeof command.name},
             RESULTS,
             "squares"};

static void copy_to_gpu(uint64_t address, const char *from, const char *end) {
  for (volatile char *to = (volatile char *)GPU_MEMORY(address); from < end;) *to++ = *from++;
}

static void finish(const char *text, uint64_t status) {
  const uint64_t reason[] = {SEMIHOSTING_APPLICATION_EXIT, status};
  semihosting_trap(SEMIHOSTING_SYS_WRITE0, text);
  semihosting_trap(SEMIHOSTING_SYS_EXIT, reason);
}

void run(void) {
  if (REGISTER(GPU_IDENTITY) != GPU_IDENTITY_VALUE) finish("no GPU\n", 1);
  copy_to_gpu(CODE, __start_kernel, __stop_kernel);
  copy_to_gpu(RING, (const char *)&command, (const char *)(&command + 1));

  REGISTER(GPU_QUEUE(0) + GPU_QUEUE_RING_SPACE) = GPU_SPACE_PHYSICAL;
  REGISTER(GPU_QUEUE(0) + GPU_QUEUE_RING_ADDRESS) = RING;
  REGISTER(GPU_QUEUE(0) + GPU_QUEUE_RING_BYTES) = 4096;
  REGISTER(GPU_QUEUE(0) + GPU_QUEUE_DOORBELL) = sizeof command;
  while (REGISTER(GPU_QUEUE(0) + GPU_QUEUE_STATE) == GPU_QUEUE_BUSY) continue;
  if (REGISTER(GPU_QUEUE(0) + GPU_QUEUE_ERROR)) finish("the launch failed\n", 1);

  for (uint32_t index = 0; index < BLOCKS * THREADS; index++) {
    if (GPU_MEMORY(RESULTS)[index] != index * index) finish("squares: FAIL\n", 1);
  }
  finish("squares: 256 of 256 right\n", 0);
}

// Every core starts here, with its number in a0. The first gets a stack, and the others sleep.
__asm__(
    ".lcomm stack, 4096\n"
    ".text\n.globl _start\n"
    "_start: bnez a0, 1f\n"
    "  lla sp, stack + 4096\n"
    "  call run\n"
    "1: wfi\n"
    "  j 1b\n");
