// HIP's runtime calls, which are CUDA's under other names. Usable from C and C++.
#pragma once

#include "../cuda_runtime.h"
#include "hip_names.h"

#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 0
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000)

#define HIP_SYMBOL(variable) variable

typedef void *hipDeviceptr_t;

#define hipMemcpyHtoD(destination, source, bytes) cudaMemcpy(destination, source, bytes, cudaMemcpyHostToDevice)
#define hipMemcpyDtoH(destination, source, bytes) cudaMemcpy(destination, source, bytes, cudaMemcpyDeviceToHost)
#define hipMemcpyDtoD(destination, source, bytes) cudaMemcpy(destination, source, bytes, cudaMemcpyDeviceToDevice)

#ifdef __cplusplus
#define hipHostMalloc cudaMallocHost  // whose flags may be left out
extern "C" {
#else
#define hipHostMalloc cudaHostAlloc
#endif

const char *hipGetErrorName(hipError_t error);
hipError_t hipInit(unsigned flags);
hipError_t hipMemcpyWithStream(void *destination, const void *source, size_t bytes, enum hipMemcpyKind kind,
                               hipStream_t stream);

#ifdef __cplusplus
}
#endif
