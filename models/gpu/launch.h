// A kernel launch as the dispatcher hands it to the SMs, and a fault as they hand it back.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "models/registers/kernel_abi.h"

// Stays in place, unchanged, until every block of it has been answered.
struct launch {
  uint64_t serial;   // 1, 2, 3... over the GPU's life
  const char *name;  // for messages
  uint64_t entry;
  uint64_t page_table_root;
  uint16_t address_space;
  uint16_t program;
  bool waits_on_faults;     // the fault buffer was on when it started
  uint32_t *access_counts;  // NULL unless it counts; see gpu_faults.h
  uint32_t grid_size[3];
  uint32_t block_size[3];
  uint32_t registers;           // for each thread, counted in 32-bit words
  uint32_t shared_bytes;        // for each block, static and dynamic together
  uint32_t stack_bytes;         // for each thread, thread-local storage included; a multiple of 16
  uint32_t thread_local_bytes;  // a multiple of 16
  bool is_cooperative;
  uint32_t priority;  // this and the next two are as in struct gpu_launch_options
  bool has_carveout;
  uint32_t shared_carveout_bytes;
  uint32_t argument_bytes;
  uint8_t arguments[KERNEL_MAX_ARGUMENT_BYTES];
};

enum fault_cause {
  FAULT_NONE,
  FAULT_ILLEGAL_ADDRESS,
  FAULT_MISALIGNED_ADDRESS,
  FAULT_ILLEGAL_INSTRUCTION,
  FAULT_ILLEGAL_PC,
  FAULT_STACK_OVERFLOW,
  FAULT_TRAP,
};

struct fault {
  enum fault_cause cause;
  uint32_t block_index[3];
  uint32_t thread_index[3];
  uint64_t pc;
  uint64_t address;
};

// One block, from its start to its end.
struct block_order {
  const struct launch *launch;
  uint32_t block_index[3];
  // Virtual address of the block's stacks: stack_bytes for each lane of each of its warps. Aligned to a line.
  uint64_t stack_address;
  struct fault fault;  // written by the SM
};
