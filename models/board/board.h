// The board's parameters, and the boot block that it leaves in RAM for firmware (see models/registers/boot.h).
#pragma once

#include "models/common/parameter.h"
#include "models/registers/boot.h"
#include "models/registers/driver_options.h"

// clang-format off
#define BOARD_PARAMETERS(X) \
  X(COUNT, cores, "host.cores", 1, RANGE(1, BOOT_MAX_CORES), "Host cores") \
  X(BYTES, memory_bytes, "host.memory.size", 8 * GIB, MULTIPLES(2 * MIB, 8 * MIB, 64 * GIB), "The host's RAM") \
  X(CYCLES, bus_latency_cycles, "host.bus.latency_cycles", 20, RANGE(1, 100000), \
    "Host cycles that the bus adds to a transaction")
// clang-format on
DECLARE_PARAMETERS(board, BOARD_PARAMETERS);

// A program for the firmware to run.
struct board_program {
  uint32_t handle;
  uint32_t argument_count;
  const char *arguments;  // each ended by a NUL
  uint32_t argument_bytes;
};

// In whole pages.
uint64_t boot_block_bytes(const struct board_program *programs, uint32_t program_count);

// `facts` gives `cores` and `ram_bytes`. Returns the driver's counters.
struct driver_counters *boot_block_write(uint8_t *block, struct boot_block facts, const struct driver_options *options,
                                         const struct board_program *programs, uint32_t program_count);
