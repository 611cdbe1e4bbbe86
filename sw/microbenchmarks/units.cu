// One SM's arithmetic units: the cycles between dependent operations, and the lanes that they serve each cycle.
#include <mma.h>

#include "measure.cuh"

namespace {

constexpr int UNROLLED = 64, TURNS = 4;

template <class T>
struct MultiplyAdd {
  using Value = T;
  static __device__ T apply(T x, T y) { return x * x + y; }
};

// The sum keeps the operand from settling, and the hardware's figures include it.
struct Divide {
  using Value = double;
  static __device__ double apply(double x, double y) { return y / (x + y); }
};

struct Root {
  using Value = double;
  static __device__ double apply(double x, double y) { return sqrt(x + y); }
};

struct FastRoot {
  using Value = float;
  static __device__ float apply(float x, float /*y*/) { return rsqrtf(x); }
};

template <class Operation, int CHAINS>
__global__ void repeat(typename Operation::Value operand, typename Operation::Value *results, long long *cycles) {
  typename Operation::Value values[CHAINS];
  for (int chain = 0; chain < CHAINS; chain++)
    values[chain] = static_cast<typename Operation::Value>(threadIdx.x + chain);
  __syncthreads();
  const long long begin = clock64();
#pragma unroll 1
  for (int turn = 0; turn < TURNS; turn++) {
#pragma unroll
    for (int step = 0; step < UNROLLED * CHAINS; step++) {
      values[step % CHAINS] = Operation::apply(values[step % CHAINS], operand);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - begin;
  for (int chain = 0; chain < CHAINS; chain++) results[chain] = values[chain];
}

// For each operation of a thread.
template <class Operation, int CHAINS>
double cycles_each(unsigned threads) {
  const DeviceArray<typename Operation::Value> results(CHAINS);
  const DeviceArray<long long> cycles(1);
  repeat<Operation, CHAINS><<<1, threads>>>(1, results.get(), cycles.get());
  return static_cast<double>(cycles.read()) / (TURNS * UNROLLED * CHAINS);
}

template <class Operation>
double latency() {
  return cycles_each<Operation, 1>(1);
}

template <class Operation>
double lanes() {
  constexpr unsigned THREADS = 512;
  return THREADS / cycles_each<Operation, 2>(THREADS);
}

constexpr int SIDE = 16;

// Each warp adds one product after another to the same sums.
template <class Sum>
__global__ void multiply_matrices(Sum *result, long long *cycles) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, SIDE, SIDE, SIDE, half, row_major> a;
  fragment<matrix_b, SIDE, SIDE, SIDE, half, col_major> b;
  fragment<accumulator, SIDE, SIDE, SIDE, Sum> sums;
  fill_fragment(a, __float2half(1));
  fill_fragment(b, __float2half(0.5));
  fill_fragment(sums, Sum(0.0F));
  __syncthreads();
  const long long begin = clock64();
#pragma unroll 8
  for (int step = 0; step < UNROLLED; step++) mma_sync(sums, a, b, sums);
  __syncthreads();
  if (threadIdx.x == 0) *cycles = clock64() - begin;
  store_matrix_sync(result, sums, SIDE, mem_row_major);
}

template <class Sum>
double tensor_cycles(unsigned warps) {
  const DeviceArray<Sum> result(SIDE * SIDE);
  const DeviceArray<long long> cycles(1);
  multiply_matrices<<<1, 32 * warps>>>(result.get(), cycles.get());
  return static_cast<double>(cycles.read()) / UNROLLED;
}

template <class Sum>
double tensor_rate() {
  constexpr unsigned WARPS = 8;
  return WARPS * SIDE * SIDE * SIDE / tensor_cycles<Sum>(WARPS);
}

}  // namespace

int main(int argc, char **argv) {
  return print_figures(argc, argv,
                       {
                           {"int32.latency", "cycles", latency<MultiplyAdd<unsigned>>},
                           {"int32.rate", "lanes/cycle", lanes<MultiplyAdd<unsigned>>},
                           {"fp32.latency", "cycles", latency<MultiplyAdd<float>>},
                           {"fp32.rate", "lanes/cycle", lanes<MultiplyAdd<float>>},
                           {"fp64.latency", "cycles", latency<MultiplyAdd<double>>},
                           {"fp64.rate", "lanes/cycle", lanes<MultiplyAdd<double>>},
                           {"fp64_divide.latency", "cycles", latency<Divide>},
                           {"fp64_divide.rate", "lanes/cycle", lanes<Divide>},
                           {"fp64_sqrt.latency", "cycles", latency<Root>},
                           {"fp64_sqrt.rate", "lanes/cycle", lanes<Root>},
                           {"sfu.latency", "cycles", latency<FastRoot>},
                           {"sfu.rate", "lanes/cycle", lanes<FastRoot>},
                           {"tensor_fp32.latency", "cycles", [] { return tensor_cycles<float>(1); }},
                           {"tensor_fp32.rate", "FMA/cycle", tensor_rate<float>},
                           {"tensor_fp16.latency", "cycles", [] { return tensor_cycles<half>(1); }},
                           {"tensor_fp16.rate", "FMA/cycle", tensor_rate<half>},
                       });
}
