// The parameters that every block of the GPU shares, and the numbering of the rings' endpoints that follows.
#pragma once

#include "models/common/divisor.h"
#include "models/common/parameter.h"

#define GPU_PARAMETERS(X)                                                                                          \
  X(COUNT, sms, "gpu.sms", 80, RANGE(1, 1024), "Streaming multiprocessors")                                        \
  X(COUNT, warp_size, "gpu.warp_size", 32, POWERS_OF_TWO(32, 64), "Lanes in a warp")                               \
  X(HERTZ, clock_hertz, "gpu.clock", 1380 * MEGAHERTZ, RANGE(MEGAHERTZ, 10000 * MEGAHERTZ),                        \
    "Clock of the SMs, the rings, the L2 and the GMMU")                                                            \
  X(BYTES, memory_bytes, "gpu.memory.size", 16 * GIB, MULTIPLES(2 * MIB, 8 * MIB, 96 * GIB), "The GPU's own DRAM") \
  X(COUNT, banks, "gpu.l2.banks", 64, RANGE(1, 256), "L2 banks")                                                   \
  X(CYCLES, quantum_cycles, "gpu.quantum_cycles", 2048, RANGE(1, 1000000),                                         \
    "In lt, how far a block of the GPU runs ahead of the others")
DECLARE_PARAMETERS(gpu, GPU_PARAMETERS);

#define LINE_BYTES 128u
#define SECTOR_BYTES 32u
#define SECTORS_PER_LINE (LINE_BYTES / SECTOR_BYTES)
#define MAX_LANES 64u

// Of a mask. A table of sixteen nibbles, since a portable build has no instruction that counts bits.
static inline uint32_t sector_count(uint32_t mask) {
  return (uint32_t)(UINT64_C(0x4332322132212110) >> (4 * (mask & 15))) & 15;
}

// Endpoints: the SMs, the L2 banks, the GMMU, then the hub (copy engines, commands and the way to the host).
static inline uint16_t sm_endpoint(uint32_t sm) { return (uint16_t)sm; }
static inline uint16_t bank_endpoint(const struct gpu_parameters *gpu, uint32_t bank) {
  return (uint16_t)(gpu->sms + bank);
}
static inline uint16_t gmmu_endpoint(const struct gpu_parameters *gpu) { return (uint16_t)(gpu->sms + gpu->banks); }
static inline uint16_t hub_endpoint(const struct gpu_parameters *gpu) { return (uint16_t)(gmmu_endpoint(gpu) + 1); }
static inline uint32_t endpoint_count(const struct gpu_parameters *gpu) { return hub_endpoint(gpu) + 1u; }

// Within a bank, `line / banks` tells its lines apart.
static inline uint32_t bank_of_address(const struct gpu_parameters *gpu, uint64_t address) {
  uint32_t line = (uint32_t)(address / LINE_BYTES);
  return scatter_in_run(line, line / gpu->banks, gpu->banks);
}

// Where a request for an address in GPU memory goes.
static inline uint16_t endpoint_of_address(const struct gpu_parameters *gpu, uint64_t address) {
  return bank_endpoint(gpu, bank_of_address(gpu, address));
}
