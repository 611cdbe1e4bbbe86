// What the commonest calls cost in simulated time. It fails if one is dearer than its budget on `v100` in `at`, or if
// shared memory's carve-out costs the L1 nothing.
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

// Reads 64 KiB again and again, and times the last pass.
__global__ void revisit(const int *zeros, long long *cycles) {
  int index = 0;
  for (int pass = 0; pass < 2; pass++) {
    long long start = clock64();
    for (index = zeros[index]; index < (64 << 10) / 4 - 32; index += 32 + zeros[index]) {
    }
    *cycles = clock64() - start + zeros[index];
  }
}

static long long cycles_to_revisit(cudaFuncCache preference, char *memory, char *pinned) {
  WORKS(cudaMemset(memory, 0, 64 << 10));
  WORKS(cudaFuncSetCacheConfig(revisit, preference));
  revisit<<<1, 1>>>(reinterpret_cast<int *>(memory), reinterpret_cast<long long *>(pinned));
  WORKS(cudaDeviceSynchronize());
  return *reinterpret_cast<long long *>(pinned);
}

int main() {
  const size_t bytes = 4 << 20;
  static char *small[1000];
  char *device, *pinned, *pageable = static_cast<char *>(memset(malloc(bytes), 1, bytes));
  measure("first call", 100, 1, [](int) { cudaFree(nullptr); });
  measure("cudaMalloc, 4 MiB", 20, 1, [&](int) { cudaMalloc(&device, bytes); });
  measure("cudaMalloc, 100 bytes", 2, 1000, [](int i) { cudaMalloc(&small[i], 100); });
  measure("cudaFree, 100 bytes", 2, 1000, [](int i) { cudaFree(small[i]); });
  measure("launch, queued", 2, 100, [&](int i) { nothing<<<1, 32>>>(device, i, i); });
  measure("launch and synchronise", 15, 20, [&](int i) {
    nothing<<<1, 32>>>(device, i, i);
    cudaDeviceSynchronize();
  });
  measure("cudaMemcpy, 4 bytes", 33, 20, [&](int) { cudaMemcpy(device, pageable, 4, cudaMemcpyDefault); });
  measure("cudaMemcpy, 4 MiB", 450, 1, [&](int) { cudaMemcpy(device, pageable, bytes, cudaMemcpyDefault); });
  WORKS(cudaMallocHost(&pinned, bytes));
  measure("cudaMemcpy, 4 MiB pinned", 400, 1, [&](int) { cudaMemcpy(device, pinned, bytes, cudaMemcpyDefault); });
  measure("cudaMemcpy2D, 1000 rows of 1 KiB", 200, 1,
          [&](int) { cudaMemcpy2D(device, 2048, pageable, 1500, 1024, 1000, cudaMemcpyDefault); });
  cudaStream_t streams[2];
  cudaEvent_t event;
  WORKS(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  measure("a stream and its first launch", 60, 2, [&](int i) {
    cudaStreamCreate(&streams[i]);
    nothing<<<1, 32, 0, streams[i]>>>(device, i, i);
  });
  measure("launch after another stream's", 20, 1000, [&](int i) {
    cudaStreamWaitEvent(streams[i % 2], event);
    nothing<<<1, 32, 0, streams[i % 2]>>>(device, i, i);
    cudaEventRecord(event, streams[i % 2]);
    if (i == 999) cudaDeviceSynchronize();
  });
  CHECK(cycles_to_revisit(cudaFuncCachePreferShared, device, pinned) >
        3 * cycles_to_revisit(cudaFuncCachePreferL1, device, pinned));
  return failures != 0;
}
