// The host's side of printf in kernels. sw/device/print_buffer.h describes the buffer.
#pragma once

#include "sw/runtime/context.h"

// Launches a kernel that may print, after giving the context its buffer if it has none.
cudaError_t gpuvp_launch_printing(struct gpuvp_launch_request *launch);

bool gpuvp_print_buffer_exists(void);
// Prints and empties the buffer, unless a kernel that may print has yet to end. Returns whether a kernel wrote to
// stderr, as one does that fails an assertion.
bool gpuvp_flush_prints(void);
// For when the context has been closed.
void gpuvp_forget_prints(void);
