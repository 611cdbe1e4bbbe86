// What the workloads of the studies share: arguments, copies and the verdict.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr unsigned BLOCK_THREADS = 128;

inline unsigned blocks_for(unsigned threads) { return (threads + BLOCK_THREADS - 1) / BLOCK_THREADS; }

__device__ inline unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Stands in for random numbers, so that host and device agree on them.
__host__ __device__ inline unsigned scramble(unsigned number) {
  number = (number + 1) * 0x9e3779b1u;
  number = (number ^ number >> 15) * 0x85ebca77u;
  return number ^ number >> 13;
}

inline unsigned count_argument(int argc, char **argv, int index, unsigned absent, unsigned least = 1) {
  constexpr long MOST = 1 << 26;
  if (index >= argc) return absent;
  char *end = nullptr;
  const long count = strtol(argv[index], &end, 10);
  if (!*end && count >= least && count <= MOST) return static_cast<unsigned>(count);
  fprintf(stderr, "argument %d is '%s', but must be a number from %u to %ld\n", index, argv[index], least, MOST);
  exit(2);
}

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

template <class T>
T *allocate(size_t count) {
  T *values = nullptr;
  check(cudaMalloc(&values, count * sizeof(T)));
  return values;
}

template <class T>
T *upload(const std::vector<T> &values) {
  T *copy = allocate<T>(values.size());
  check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

template <class T>
std::vector<T> download(const T *values, size_t count) {
  std::vector<T> copy(count);
  check(cudaMemcpy(copy.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost));
  return copy;
}

// Returns the exit status.
inline int report(const char *name, unsigned size, bool passed) {
  printf("%s n=%u %s\n", name, size, passed ? "PASS" : "FAIL");
  return !passed;
}
