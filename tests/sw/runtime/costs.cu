// What the commonest calls cost in simulated time. It fails if one is dearer than its budget on `v100` in `at`.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "check.cuh"

__global__ void nothing(char *, int, int) {}

static double now_us() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

template <class Call>
static void measure(const char *name, double budget_us, int repeats, Call call) {
  double start_us = now_us();
  for (int i = 0; i < repeats; i++) call(i);
  double each_us = (now_us() - start_us) / repeats;
  printf("%-32s %8.1f us\n", name, each_us);
  CHECK(each_us <= budget_us);
  WORKS(cudaDeviceSynchronize());
}

int main() {
  const size_t bytes = 4 << 20;
  static char *small[1000];
  char *device, *pinned, *pageable = static_cast<char *>(memset(malloc(bytes), 1, bytes));
  measure("first call", 100, 1, [](int) { cudaFree(nullptr); });
  measure("cudaMalloc, 4 MiB", 10, 1, [&](int) { cudaMalloc(&device, bytes); });
  measure("cudaMalloc, 100 bytes", 2, 1000, [](int i) { cudaMalloc(&small[i], 100); });
  measure("cudaFree, 100 bytes", 2, 1000, [](int i) { cudaFree(small[i]); });
  measure("launch, queued", 2, 100, [&](int i) { nothing<<<1, 32>>>(device, i, i); });
  measure("launch and synchronise", 15, 20, [&](int i) {
    nothing<<<1, 32>>>(device, i, i);
    cudaDeviceSynchronize();
  });
  measure("cudaMemcpy, 4 bytes", 15, 20, [&](int) { cudaMemcpy(device, pageable, 4, cudaMemcpyDefault); });
  measure("cudaMemcpy, 4 MiB", 450, 1, [&](int) { cudaMemcpy(device, pageable, bytes, cudaMemcpyDefault); });
  WORKS(cudaMallocHost(&pinned, bytes));
  measure("cudaMemcpy, 4 MiB pinned", 400, 1, [&](int) { cudaMemcpy(device, pinned, bytes, cudaMemcpyDefault); });
  return failures != 0;
}
