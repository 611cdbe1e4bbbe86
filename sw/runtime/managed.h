// Unified memory, and the variables that lie in it.
#pragma once

#include "sw/runtime/context.h"
#include "sw/toolchain/kernel_image.h"

// Whoever makes a managed range calls this first. Until then gpuvp_is_managed has no need to ask the driver.
void gpuvp_expect_managed(void);
bool gpuvp_is_managed(const void *pointer);

// A `__managed__` variable is its stand-in in the host's program. The pages of all of them become unified memory for as
// long as the context is open, and device code finds each through a pointer.
bool gpuvp_is_managed_variable(const void *pointer);
void gpuvp_add_managed_variable(void *variable, uint64_t unit, const char *symbol);
// Once the image has been loaded.
cudaError_t gpuvp_share_managed_variables(void);
// Once the context has been closed. They get their first values again.
void gpuvp_reset_managed_variables(void);
