// Limits that CUDA sets on top of the GPU's own.
#pragma once

#include "sw/runtime/context.h"

// The programming model that kernels are compiled for, whatever the machine: 7.0.
#define COMPILED_CAPABILITY 70

static inline int capability_major(const struct gpuvp_device_request *device) {
  return (int)(device->compute_capability >> 16);
}

// What a block may have unless its kernel asks for more with cudaFuncSetAttribute.
static inline uint32_t usual_shared_bytes(const struct gpuvp_device_request *device) {
  const uint32_t cuda_limit_bytes = 48 << 10;
  return device->sm_shared_bytes < cuda_limit_bytes ? device->sm_shared_bytes : cuda_limit_bytes;
}
