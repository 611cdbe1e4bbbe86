// Race-free kernels that lean on different parts of the machine. Each is checked against the host, and its result
// is printed, so that runs on different machines can be compared.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

constexpr unsigned THREADS = 200, BLOCKS = 9, COUNT = THREADS * BLOCKS, TABLE = 1 << 14, BINS = 37;

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__host__ __device__ unsigned scramble(unsigned x) { return (x * 2654435761u) >> 7 ^ x; }

__host__ __device__ __noinline__ unsigned ways(unsigned n) { return n < 2 ? 1 : ways(n - 1) + 3 * ways(n - 2); }

// Divergent loops, recursion, a local array and scattered loads.
__host__ __device__ unsigned wander(const unsigned *table, unsigned seed) {
  unsigned trail[8] = {}, at = seed;
  for (unsigned hop = 0; hop < seed % 7; hop++) {
    at = table[at % TABLE];
    trail[at % 8] += at & 8 ? ways(at % 5) : at / (hop + 1);
  }
  return trail[seed % 8] + trail[at % 8] + at;
}

__global__ void wander_all(const unsigned *table, unsigned *out) {
  out[thread_number()] = wander(table, thread_number());
}

// The block that finishes last adds up the others' sums.
__global__ void reduce(const unsigned *in, volatile unsigned *sums, unsigned *finished, unsigned *out) {
  __shared__ unsigned partial[THREADS];
  partial[threadIdx.x] = in[thread_number()];
  for (unsigned half = 128; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && threadIdx.x + half < THREADS) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x) return;
  sums[blockIdx.x] = partial[0];
  __threadfence();
  if (atomicInc(finished, BLOCKS) != BLOCKS - 1) return;
  for (unsigned block = 0; block < BLOCKS; block++) *out += sums[block];
}

__global__ void count_bins(const unsigned *in, unsigned *bins) {
  __shared__ unsigned own[BINS];
  if (threadIdx.x < BINS) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&own[in[thread_number()] % BINS], 1);
  __syncthreads();
  if (threadIdx.x < BINS) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void take_tickets(unsigned *next, unsigned *taken) { taken[atomicAdd(next, 1)]++; }

__global__ void add_under_lock(unsigned *lock, volatile unsigned *total) {
  if (threadIdx.x % 25) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *total = *total + thread_number();
  __threadfence();
  atomicExch(lock, 0);
}

using Values = std::vector<unsigned>;

unsigned *on_device(const Values &values) {
  unsigned *copy = nullptr;
  cudaMalloc(&copy, values.size() * sizeof(unsigned));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(unsigned), cudaMemcpyHostToDevice);
  return copy;
}

unsigned *zeros(size_t count) { return on_device(Values(count)); }

bool check(const char *name, const unsigned *result, const Values &expected) {
  Values values(expected.size());
  const cudaError_t error = cudaMemcpy(values.data(), result, values.size() * sizeof(unsigned), cudaMemcpyDefault);
  const auto fold = [](unsigned hash, unsigned value) { return scramble(hash) + value; };
  printf("%s %08x %s\n", name, std::accumulate(values.begin(), values.end(), 0u, fold), cudaGetErrorName(error));
  return values == expected;
}

int main() {
  Values table(TABLE), wandered(COUNT), bins(BINS);
  unsigned locked_total = 0;
  for (unsigned i = 0; i < TABLE; i++) table[i] = scramble(i + 1);
  for (unsigned i = 0; i < COUNT; i++) {
    wandered[i] = wander(table.data(), i);
    bins[wandered[i] % BINS]++;
    locked_total += i % 25 ? 0 : i;
  }

  unsigned *values = zeros(COUNT), *sum = zeros(1), *counted = zeros(BINS), *taken = zeros(COUNT), *total = zeros(1);
  unsigned *pinned = nullptr;
  cudaMallocHost(&pinned, BINS * sizeof(unsigned));
  std::fill_n(pinned, BINS, 0);
  wander_all<<<BLOCKS, THREADS>>>(on_device(table), values);
  reduce<<<BLOCKS, THREADS>>>(values, zeros(BLOCKS), zeros(1), sum);
  count_bins<<<BLOCKS, THREADS>>>(values, counted);
  count_bins<<<BLOCKS, THREADS>>>(values, pinned);
  take_tickets<<<BLOCKS, THREADS>>>(zeros(1), taken);
  add_under_lock<<<BLOCKS, THREADS>>>(zeros(1), total);

  bool right = check("wander", values, wandered);
  right &= check("reduce", sum, {std::accumulate(wandered.begin(), wandered.end(), 0u)});
  right &= check("bins", counted, bins);
  right &= check("bins in host memory", pinned, bins);
  right &= check("tickets", taken, Values(COUNT, 1));
  right &= check("lock", total, {locked_total});
  return right ? 0 : 1;
}
