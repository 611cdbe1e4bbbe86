// For programs that check themselves. A failed check is printed, and makes the exit status 1.
#pragma once

#include <stdio.h>

static int checks, failures;

#define CHECK(...) (checks++, (__VA_ARGS__) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #__VA_ARGS__)))

// In a kernel. The lowest line that fails is kept.
static __device__ int failed_line = 1 << 30;
#define DEVICE_CHECK(...) ((__VA_ARGS__) ? 0 : atomicMin(&failed_line, __LINE__))

template <class T>
static T fetch(const T &symbol) {
  T value{};
  CHECK(cudaMemcpyFromSymbol(&value, symbol, sizeof value) == cudaSuccess);
  return value;
}

// After each launch.
#define CHECK_KERNEL() check_kernel(__LINE__)
static void check_kernel(int launch_line) {
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error != cudaSuccess) failures++, printf("line %d: %s\n", launch_line, cudaGetErrorName(error));
  int line = fetch(failed_line), none = 1 << 30;
  if (line == none) return;
  failures++, printf("line %d, launched on line %d: a check failed\n", line, launch_line);
  cudaMemcpyToSymbol(failed_line, &none, sizeof none);
}

// Device memory that starts as zeros.
template <class T>
struct Buffer {
  T *data;
  explicit Buffer(int count) {
    CHECK(cudaMalloc(&data, count * sizeof(T)) == cudaSuccess);
    cudaMemset(data, 0, count * sizeof(T));
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }
  T operator[](int index) const {
    T value{};
    cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDeviceToHost);
    return value;
  }
};

static int finish() {
  puts(failures || !checks ? "FAIL" : "PASS");
  return failures != 0;
}
