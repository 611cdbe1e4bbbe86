// What a kernel may have of an SM, given its needs and the attributes that the program has set.
#pragma once

#include "sw/runtime/image.h"

// Enters the context, and finds the kernel.
cudaError_t gpuvp_enter_kernel(struct gpuvp_kernel **kernel, const void *function);

uint32_t gpuvp_max_dynamic_shared_bytes(const struct gpuvp_kernel *kernel);
uint32_t gpuvp_stack_bytes(const struct gpuvp_kernel *kernel);

// How much of an SM's store is to be shared memory, for blocks that each need `shared_bytes` in all. False if the
// program has no preference, or the machine no choice.
bool gpuvp_carveout(const struct gpuvp_kernel *kernel, uint64_t shared_bytes, uint64_t *carveout_bytes);
