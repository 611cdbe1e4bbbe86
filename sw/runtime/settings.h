// The settings of cudaDeviceSetLimit and cudaSetDeviceFlags, which last until the device is reset.
#pragma once

#include "sw/runtime/context.h"

size_t gpuvp_limit(enum cudaLimit limit);
enum cudaFuncCache gpuvp_cache_preference(void);
void gpuvp_reset_settings(void);
