// All of CUDA that gpuvp supplies. `gpuvp cc` includes it before every .cu file, and C and C++ files may include it.
#pragma once

// NVIDIA's helper_cuda.h looks for this.
#define __CUDA_RUNTIME_H__

#include "host_defines.h"

#ifdef __CUDACC__
// It has to come before any other header of the C library.
#include "device_c_library.h"
#endif

#include "cuda_runtime_api.h"
#include "vector_functions.h"

#ifdef __CUDACC__
#include "device_atomic_functions.h"
#include "device_functions.h"
#include "device_launch_parameters.h"
#include "math_functions.h"

// Clang turns <<<...>>> into a call of this.
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid_size, dim3 block_size, size_t shared_bytes = 0,
                                                cudaStream_t stream = nullptr);
#endif

#ifdef __cplusplus
// The overloads take typed pointers, variables and kernels where the C interface takes `void *`. Programs include this
// file inside `extern "C"`, so the linkage is stated.
extern "C++" {

template <class T>
cudaError_t cudaMalloc(T **pointer, size_t bytes) {
  return cudaMalloc((void **)pointer, bytes);
}

template <class T>
cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
  return cudaMallocPitch((void **)pointer, pitch, row_bytes, rows);
}

template <class T>
cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) {
  return cudaHostAlloc((void **)pointer, bytes, flags);
}

template <class T>
cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = cudaHostAllocDefault) {
  return cudaHostAlloc((void **)pointer, bytes, flags);
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T **device_pointer, void *host_pointer, unsigned flags) {
  return cudaHostGetDevicePointer((void **)device_pointer, host_pointer, flags);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol) {
  return cudaGetSymbolAddress(pointer, (const void *)&symbol);
}

template <class T>
cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) {
  return cudaGetSymbolSize(bytes, (const void *)&symbol);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *source, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void *)&symbol, source, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void *destination, const T &symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(destination, (const void *)&symbol, bytes, offset, kind);
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *source, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync((const void *)&symbol, source, bytes, offset, kind, stream);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *destination, const T &symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = nullptr) {
  return cudaMemcpyFromSymbolAsync(destination, (const void *)&symbol, bytes, offset, kind, stream);
}

template <class T>
cudaError_t cudaLaunchKernel(T *function, dim3 grid_size, dim3 block_size, void **arguments, size_t shared_bytes = 0,
                             cudaStream_t stream = nullptr) {
  return cudaLaunchKernel((const void *)function, grid_size, block_size, arguments, shared_bytes, stream);
}

template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *function) {
  return cudaFuncGetAttributes(attributes, (const void *)function);
}

template <class T>
cudaError_t cudaFuncSetAttribute(T *function, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void *)function, attribute, value);
}

template <class T>
cudaError_t cudaFuncSetCacheConfig(T *function, cudaFuncCache preference) {
  return cudaFuncSetCacheConfig((const void *)function, preference);
}

template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *function, int block_threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)function, block_threads, shared_bytes);
}

template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid_blocks, int *block_threads, T *function,
                                               size_t shared_bytes = 0, int thread_limit = 0) {
  return cudaOccupancyMaxPotentialBlockSize(grid_blocks, block_threads, (const void *)function, shared_bytes,
                                            thread_limit);
}

static inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
}
#endif
