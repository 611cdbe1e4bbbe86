// Counters always cover the whole run, so these calls mark nothing.
#pragma once

#include "driver_types.h"

static inline cudaError_t cudaProfilerStart(void) { return cudaSuccess; }
static inline cudaError_t cudaProfilerStop(void) { return cudaSuccess; }
