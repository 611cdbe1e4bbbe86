// Programs often include this header and then use only the runtime. CUDA's driver interface (cuInit, cuLaunchKernel
// and so on) is not supplied.
#pragma once

#include "cuda_runtime.h"

#define CUDA_VERSION CUDART_VERSION
#define CUDA_SUCCESS cudaSuccess  // programs compare the runtime's results with it too
