// Limits that CUDA sets on top of the GPU's own.
#pragma once

#include "sw/runtime/context.h"

// The programming model that kernels are compiled for, whatever the machine's shape.
#define COMPUTE_CAPABILITY_MAJOR 7
#define COMPUTE_CAPABILITY_MINOR 0

// What a block may have unless its kernel asks for more with cudaFuncSetAttribute.
static inline uint32_t usual_shared_bytes(const struct gpuvp_device_request *device) {
  const uint32_t cuda_limit_bytes = 48 << 10;
  return device->sm_shared_bytes < cuda_limit_bytes ? device->sm_shared_bytes : cuda_limit_bytes;
}
