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

// Each lane follows an index of its own, and `ways` of them lie in one bank.
__global__ void chase_banks(unsigned ways, Timing *timing) {
  __shared__ unsigned links[32 * 32];
  unsigned at = threadIdx.x * ways;
  links[at] = at;
  __syncthreads();
  const long long begin = clock64();
#pragma unroll 16
  for (int step = 0; step < SHARED_STEPS; step++) at = links[at];
  if (at == 0) *timing = {clock64() - begin, at};
}

double cycles_for_each_pass() {
  const DeviceArray<Timing> timing(2);
  chase_banks<<<1, 32>>>(1, timing.get());
  chase_banks<<<1, 32>>>(32, timing.get() + 1);
  return static_cast<double>(timing.read(1).cycles - timing.read(0).cycles) / SHARED_STEPS / 31;
}

// Over 2 GiB, against as many lines within the first TLB's reach. All of them stay in the L2, and none in the L1.
double far_pages_cycles() {
  return chase_cycles(2048, MIB + LINE_BYTES, Caches::WARM) - chase_cycles(2048, LINE_BYTES, Caches::WARM);
}

constexpr unsigned CONSTANT_WORDS = 16 * KIB, CONSTANT_STRIDE = 16;
__constant__ unsigned constant_links[CONSTANT_WORDS];

__global__ void chase_constants(unsigned warming_steps, unsigned steps, Timing *timing) {
  unsigned at = 0;
  for (unsigned step = 0; step < warming_steps; step++) at = constant_links[at];
  if (at >= CONSTANT_WORDS) return;
  const long long begin = clock64();
  for (unsigned step = 0; step < steps; step++) at = constant_links[at];
  if (at < CONSTANT_WORDS) *timing = {clock64() - begin, at};
}

// Cold constants are in the L2, where the copy has left them.
double constant_cycles(unsigned count, unsigned steps, Caches caches) {
  static unsigned links[CONSTANT_WORDS];
  for (unsigned i = 0; i < count; i++) links[i * CONSTANT_STRIDE] = (i + 1) % count * CONSTANT_STRIDE;
  check(cudaMemcpyToSymbol(constant_links, links, sizeof links));
  const DeviceArray<Timing> timing(1);
  chase_constants<<<1, 1>>>(caches == Caches::WARM ? count : 0, steps, timing.get());
  return static_cast<double>(timing.read().cycles) / steps;
}

// Each lane reads an address of its own, or all read one.
__global__ void read_constants(unsigned spread, Timing *timing) {
  unsigned at = constant_links[threadIdx.x * spread];
  if (at >= CONSTANT_WORDS) return;
  const long long begin = clock64();
#pragma unroll 16
  for (int step = 0; step < SHARED_STEPS; step++) at = constant_links[threadIdx.x * spread + at / CONSTANT_WORDS];
  if (at < CONSTANT_WORDS) *timing = {clock64() - begin, at};
}

double cycles_for_each_constant() {
  const DeviceArray<Timing> timing(2);
  read_constants<<<1, 32>>>(0, timing.get());
  read_constants<<<1, 32>>>(1, timing.get() + 1);
  return static_cast<double>(timing.read(1).cycles - timing.read(0).cycles) / SHARED_STEPS / 31;
}

constexpr unsigned ATOMIC_LINES = 128, LINE_WORDS = LINE_BYTES / sizeof(unsigned);

// The words hold zeros.
__global__ void chase_atomics(unsigned *words, unsigned zero, Timing *timing) {
  unsigned at = atomicAdd(words, zero);
  if (at) return;
  const long long begin = clock64();
  for (unsigned line = 0; line < ATOMIC_LINES; line++) at = atomicAdd(words + line * LINE_WORDS + at, zero);
  if (!at) *timing = {clock64() - begin, at};
}

double global_atomic_cycles() {
  const DeviceArray<unsigned> words(ATOMIC_LINES * LINE_WORDS);
  const DeviceArray<Timing> timing(1);
  check(cudaMemset(words.get(), 0, ATOMIC_LINES * LINE_BYTES));
  chase_atomics<<<1, 1>>>(words.get(), 0, timing.get());
  return static_cast<double>(timing.read().cycles) / ATOMIC_LINES;
}

__global__ void add_to_shared_word(Timing *timing) {
  __shared__ unsigned word;
  word = 0;
  __syncthreads();
  const long long begin = clock64();
#pragma unroll 32
  for (int step = 0; step < SHARED_STEPS; step++) atomicAdd(&word, threadIdx.x + 1);
  __syncthreads();
  if (word) *timing = {clock64() - begin, word};
}

double shared_atomic_cycles(unsigned contenders) {
  const DeviceArray<Timing> timing(1);
  add_to_shared_word<<<1, contenders>>>(timing.get());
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
                           {"shared.conflict", "cycles/pass", cycles_for_each_pass},
                           {"tlb.2GiB", "cycles", far_pages_cycles},
                           {"constant.first", "cycles", [] { return constant_cycles(16, 256, Caches::WARM); }},
                           {"constant.second", "cycles", [] { return constant_cycles(256, 256, Caches::WARM); }},
                           {"constant.l2", "cycles", [] { return constant_cycles(256, 256, Caches::COLD); }},
                           {"constant.spread", "cycles/address", cycles_for_each_constant},
                           {"atomic.global", "cycles", global_atomic_cycles},
                           {"atomic.shared", "cycles", [] { return shared_atomic_cycles(1); }},
                           {"atomic.shared.32", "cycles", [] { return shared_atomic_cycles(32); }},
                       });
}
