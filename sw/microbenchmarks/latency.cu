// The latency of each kind of memory, in cycles: one warp makes accesses of which each needs the one before.
#include "measure.cuh"

namespace {

constexpr size_t KIB = 1024, MIB = KIB * KIB, LINE_BYTES = 128;
constexpr int SHARED_STEPS = 256;

struct Timing {
  long long cycles;
  size_t last;  // keeps the chain from being optimised away
};

// Joins `count` places, a power of two, into one ring in a scattered order.
__global__ void link_ring(char *start, unsigned count, size_t stride) {
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    *reinterpret_cast<char **>(start + i * stride) = start + (i * 1664525 + 1013904223) % count * stride;
  }
}

__global__ void chase(void *start, unsigned warming_steps, unsigned steps, Timing *timing) {
  void *at = start;
  for (unsigned step = 0; step < warming_steps; step++) at = *static_cast<void **>(at);
  if (!at) return;
  const long long begin = clock64();
  for (unsigned step = 0; step < steps; step++) at = *static_cast<void **>(at);
  if (at) *timing = {clock64() - begin, reinterpret_cast<size_t>(at)};
}

enum class Caches { WARM, COLD };

double chase_cycles(unsigned count, size_t stride, Caches caches) {
  const DeviceArray<char> ring(count * stride);
  const DeviceArray<Timing> timing(1);
  link_ring<<<1, 256>>>(ring.get(), count, stride);
  if (caches == Caches::COLD) {
    const size_t bytes = properties().l2CacheSize * 3 / 2 + LINE_BYTES;
    const DeviceArray<char> other(bytes);
    check(cudaMemset(other.get(), 0, bytes));
  }
  chase<<<1, 1>>>(ring.get(), caches == Caches::WARM ? count : 0, count, timing.get());
  return static_cast<double>(timing.read().cycles) / count;
}

__global__ void chase_shared(unsigned zero, Timing *timing) {
  __shared__ void *links[2];
  links[zero] = &links[0];
  __syncthreads();
  void *at = &links[0];
  const long long begin = clock64();
#pragma unroll 16
  for (int step = 0; step < SHARED_STEPS; step++) at = *static_cast<void **>(at);
  if (at) *timing = {clock64() - begin, reinterpret_cast<size_t>(at)};
}

double shared_cycles() {
  const DeviceArray<Timing> timing(1);
  chase_shared<<<1, 1>>>(0, timing.get());
  return static_cast<double>(timing.read().cycles) / SHARED_STEPS;
}

}  // namespace

int main(int argc, char **argv) {
  return print_figures(argc, argv,
                       {
                           {"shared", "cycles", shared_cycles},
                           {"l1", "cycles", [] { return chase_cycles(64, LINE_BYTES, Caches::WARM); }},
                           {"l2", "cycles", [] { return chase_cycles(2048, LINE_BYTES, Caches::WARM); }},
                           {"dram", "cycles", [] { return chase_cycles(1024, 8 * KIB + LINE_BYTES, Caches::COLD); }},
                       });
}
