// The host's side of malloc in kernels. sw/device/heap.h describes the heap.
#pragma once

#include "sw/runtime/context.h"

// Gives the context its heap, of cudaLimitMallocHeapSize, if it has none.
cudaError_t gpuvp_provide_heap(void);

bool gpuvp_heap_exists(void);
// For when the context has been closed.
void gpuvp_forget_heap(void);
