// The bandwidth of each kind of memory.
#include "measure.cuh"

namespace {

constexpr unsigned THREADS = 1024, TURNS = 16, LOADS = 16;

// Each warp reads whole rows of `source`, again and again. Before the barrier it has read them once.
__device__ void time_loads(const float *source, unsigned zero, float *sums, long long *cycles) {
  float sum = 0;
  long long begin = 0;
#pragma unroll 1
  for (unsigned turn = 0; turn <= TURNS; turn++) {
    const float *row = source + threadIdx.x + turn * zero;
#pragma unroll
    for (unsigned load = 0; load < LOADS; load++) sum += row[load * 32];
    if (turn > 0) continue;
    sums[threadIdx.x] = sum;
    __syncthreads();
    begin = clock64();
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - begin;
}

__global__ void read_shared(unsigned zero, float *sums, long long *cycles) {
  __shared__ float rows[2 * THREADS];
  rows[threadIdx.x] = rows[THREADS + threadIdx.x] = 1;
  __syncthreads();
  time_loads(rows, zero, sums, cycles);
}

__global__ void read_l1(const float *rows, unsigned zero, float *sums, long long *cycles) {
  time_loads(rows, zero, sums, cycles);
}

double bytes_each_cycle(bool shared) {
  const DeviceArray<float> rows(2 * THREADS), sums(THREADS);
  const DeviceArray<long long> cycles(1);
  if (shared) {
    read_shared<<<1, THREADS>>>(0, sums.get(), cycles.get());
  } else {
    read_l1<<<1, THREADS>>>(rows.get(), 0, sums.get(), cycles.get());
  }
  return sizeof(float) * THREADS * TURNS * LOADS / static_cast<double>(cycles.read());
}

// The lanes of a warp all want one bank.
__global__ void read_one_bank(unsigned zero, float *sums, long long *cycles) {
  __shared__ float rows[32 * 32];
  rows[threadIdx.x] = 1;
  __syncthreads();
  const long long begin = clock64();
  float sum = 0;
  for (unsigned load = 0; load < LOADS; load++) sum += rows[threadIdx.x % 32 * 32 + load * zero];
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - begin;
}

double conflict_cycles() {
  const DeviceArray<float> sums(THREADS);
  const DeviceArray<long long> cycles(1);
  read_one_bank<<<1, THREADS>>>(0, sums.get(), cycles.get());
  return static_cast<double>(cycles.read()) / (THREADS / 32.0 * LOADS);
}

constexpr unsigned PIECE_LOADS = 4, PIECE_ITEMS = 256 * PIECE_LOADS;

// A block reads a piece.
__global__ void read_pieces(double *items, size_t first, size_t pieces) {
  double *piece = items + (first + blockIdx.x) % pieces * PIECE_ITEMS + threadIdx.x, sum = 0;
  for (unsigned load = 0; load < PIECE_LOADS; load++) sum += piece[load * blockDim.x];
  if (sum == -1) *piece = sum;
}

__global__ void write_pieces(double *items, size_t first) {
  double *piece = items + (first + blockIdx.x) * PIECE_ITEMS + threadIdx.x;
  for (unsigned store = 0; store < PIECE_LOADS; store++) piece[store * blockDim.x] = 1;
}

// Round and round half of the L2, or through fresh memory. An odd count sends an SM to other pieces each time round.
double read_rate(bool stays_in_l2) {
  const Stream stream(PIECE_ITEMS * sizeof(double));
  const size_t pieces =
      stays_in_l2 ? properties().l2CacheSize / 2 / (PIECE_ITEMS * sizeof(double)) - 1 : stream.pieces();
  const DeviceArray<double> items(pieces * PIECE_ITEMS);
  const size_t shared_bytes = properties().sharedMemPerMultiprocessor / 8;  // leaves the L1 too little to help
  return stream.rate([&](size_t first, unsigned count) {
    read_pieces<<<count, PIECE_ITEMS / PIECE_LOADS, shared_bytes>>>(items.get(), first, pieces);
  });
}

double write_rate() {
  const Stream stream(PIECE_ITEMS * sizeof(double));
  const DeviceArray<double> items(stream.pieces() * PIECE_ITEMS);
  return stream.rate(
      [&](size_t first, unsigned count) { write_pieces<<<count, PIECE_ITEMS / PIECE_LOADS>>>(items.get(), first); });
}

// Counts what is read and what is written.
double copy_rate() {
  constexpr size_t BYTES = 64 << 10;
  const Stream stream(2 * BYTES);
  const DeviceArray<char> from(stream.pieces() * BYTES), to(stream.pieces() * BYTES);
  return stream.rate([&](size_t first, size_t count) {
    check(
        cudaMemcpyAsync(to.get() + first * BYTES, from.get() + first * BYTES, count * BYTES, cudaMemcpyDeviceToDevice));
  });
}

__global__ void add_to_one_word(unsigned *word, unsigned adds) {
  for (unsigned add = 0; add < adds; add++) atomicAdd(word, threadIdx.x);
}

double atomics_each_cycle() {
  constexpr unsigned BLOCKS = 16, ADDS = 8;
  const DeviceArray<unsigned> word(1);
  const auto seconds = [&](unsigned adds) {
    return seconds_of([&] { add_to_one_word<<<BLOCKS, THREADS>>>(word.get(), adds); });
  };
  const double extra_seconds = seconds(1 + ADDS) - seconds(1);
  return BLOCKS * THREADS * ADDS / (extra_seconds * properties().clockRate * 1e3);
}

}  // namespace

int main(int argc, char **argv) {
  return print_figures(argc, argv,
                       {
                           {"shared", "B/cycle/SM", [] { return bytes_each_cycle(true); }},
                           {"shared.32_ways", "cycles/load", conflict_cycles},
                           {"l1", "B/cycle/SM", [] { return bytes_each_cycle(false); }},
                           {"l2", "GB/s", [] { return read_rate(true); }},
                           {"dram.read", "GB/s", [] { return read_rate(false); }},
                           {"dram.write", "GB/s", write_rate},
                           {"dram.memcpy", "GB/s", copy_rate},
                           {"atomic.one_address", "adds/cycle", atomics_each_cycle},
                       });
}
