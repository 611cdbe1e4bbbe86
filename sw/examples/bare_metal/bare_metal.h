// What the bare-metal examples share: start-up, the console, the PLIC, and short names for the GPU's registers.
// An image is one C file that includes this and defines `run`.
#pragma once

#include "models/registers/board.h"
#include "models/registers/gpu.h"
#include "models/registers/kernel_abi.h"
#include "models/registers/semihosting.h"

#define GPU_REGISTER(offset) (*(volatile uint32_t *)(BOARD_GPU_BASE + (offset)))
#define GPU_REGISTER_PAIR(offset) (*(volatile uint64_t *)(BOARD_GPU_BASE + (offset)))
#define QUEUE(name) (GPU_QUEUE(0) + GPU_QUEUE_##name)
#define GPU_MEMORY(type, address) ((volatile type *)(BOARD_GPU_BASE + GPU_APERTURE + (address)))
#define PLIC(offset) (*(volatile uint32_t *)((uintptr_t)BOARD_PLIC_BASE + (offset)))

// Keeps the stores to RAM before it ahead of the writes to registers after it, and likewise for loads.
#define FENCE() __asm__ volatile("fence" ::: "memory")

// The image's one kernel. It must call nothing and use no global: its bytes then work at any address, with no stack.
#define KERNEL __attribute__((section("kernel"), used, aligned(4))) static void
extern const char __start_kernel[], __stop_kernel[];  // the linker marks the section's ends

__attribute__((always_inline)) static inline uint32_t thread_number(void) {
  uint32_t block, size, thread;
  __asm__("csrr %0, %1" : "=r"(block) : "i"(KERNEL_CSR_BLOCK_INDEX_X));
  __asm__("csrr %0, %1" : "=r"(size) : "i"(KERNEL_CSR_BLOCK_SIZE_X));
  __asm__("csrr %0, %1" : "=r"(thread) : "i"(KERNEL_CSR_THREAD_INDEX_X));
  return block * size + thread;
}

static inline void copy_to_gpu(uint64_t address, const void *start, const void *end) {
  volatile char *to = GPU_MEMORY(char, address);
  for (const char *from = start; from < (const char *)end;) *to++ = *from++;
}

// A launch with one 64-bit argument, and a name of up to eight letters.
struct simple_launch {
  struct gpu_launch_command launch;
  uint64_t argument;
  char name[8];
};
#define SIMPLE_LAUNCH(name, code, blocks, threads, argument)      \
  {{.header = {GPU_COMMAND_LAUNCH, sizeof(struct simple_launch)}, \
    .entry = (code),                                              \
    .grid_size = {blocks, 1, 1},                                  \
    .block_size = {threads, 1, 1},                                \
    .registers = 16,                                              \
    .argument_bytes = 8,                                          \
    .name_bytes = 8},                                             \
   (argument),                                                    \
   name}

// Makes commands in RAM the start of queue 0's ring, and rings the doorbell.
static inline void submit_from_ram(const void *commands, uint32_t bytes) {
  FENCE();
  GPU_REGISTER_PAIR(QUEUE(RING_ADDRESS)) = (uintptr_t)commands;
  GPU_REGISTER(QUEUE(RING_BYTES)) = 4096;
  GPU_REGISTER(QUEUE(DOORBELL)) = bytes;
}

// Those of core 0 in M mode.
enum { PLIC_ENABLES = 0x2000, PLIC_CLAIM = 0x200004, MIE_EXTERNAL = 1 << 11, MSTATUS_INTERRUPTS = 1 << 3 };

#define HANDLER __attribute__((interrupt("machine"), aligned(4))) static void

static inline void connect_interrupt(uint32_t source, void (*handler)(void)) {
  PLIC(4 * source) = 1;  // its priority
  PLIC(PLIC_ENABLES + source / 32 * 4) = 1u << source % 32;
  __asm__ volatile("csrw mtvec, %0\ncsrw mie, %1" : : "r"(handler), "r"(MIE_EXTERNAL));
}

// Handlers run only here, so none can slip in between a look at a flag and the sleep.
static inline void sleep_until_interrupt(void) {
  __asm__ volatile("wfi\ncsrsi mstatus, %0\ncsrci mstatus, %0" : : "i"(MSTATUS_INTERRUPTS) : "memory");
}

static inline void print(const char *text) { semihosting_trap(SEMIHOSTING_SYS_WRITE0, text); }

static inline void print_number(uint64_t number, unsigned base) {
  char text[24], *first = &text[sizeof text - 1];
  *first = '\0';
  do *--first = "0123456789abcdef"[number % base];
  while (number /= base);
  print(first);
}

static inline void finish(const char *text, uint64_t status) {
  print(text);
  semihosting_trap(SEMIHOSTING_SYS_EXIT, (uint64_t[]){SEMIHOSTING_APPLICATION_EXIT, status});
}

void run(const void *device_tree);

// Every core starts here, with its number in a0. The first gets a stack, and the others sleep.
__asm__(
    ".lcomm stack, 4096\n"
    ".text\n.globl _start\n"
    "_start: bnez a0, 1f\n"
    "  lla sp, stack + 4096\n"
    "  mv a0, a1\n"
    "  call run\n"
    "1: wfi\n"
    "  j 1b\n");
