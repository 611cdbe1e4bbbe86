// Kernels that the compiler gives wide accesses, constant loads or spills. Each checks what it computed.
#include <cstdio>
#include <cstring>
#include <type_traits>

constexpr int THREADS = 32;

template <class T, int COUNT>
struct alignas(sizeof(T) * COUNT) Vector {
  T element[COUNT];
};

template <class V>
__global__ void mirror(const V *in, V *out) {
  __shared__ V staged[THREADS];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const V value = staged[THREADS - 1 - threadIdx.x];
  constexpr int COUNT = std::extent_v<decltype(value.element)>;
  V result;
  for (int i = 0; i < COUNT; i++) result.element[i] = value.element[COUNT - 1 - i] + 1;
  out[threadIdx.x] = result;
}

template <class T, int COUNT>
int mirror_failures() {
  T host[THREADS * COUNT];
  for (int i = 0; i < THREADS * COUNT; i++) host[i] = static_cast<T>(-3LL * i);
  Vector<T, COUNT> *device = nullptr;
  cudaMalloc(&device, 2 * sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyDefault);
  mirror<<<1, THREADS>>>(device, device + THREADS);
  int failures = cudaMemcpy(host, device + THREADS, sizeof host, cudaMemcpyDefault) != cudaSuccess;
  for (int i = 0; i < THREADS * COUNT; i++) failures += host[THREADS * COUNT - 1 - i] != static_cast<T>(1 - 3 * i);
  if (failures) printf("wrong for %d elements of %zu bytes\n", COUNT, sizeof(T));
  return failures;
}

struct Constants {
  signed char byte;
  short half;
  int word;
  long long pair;
  float single;
  double real;
};
__constant__ Constants constants[THREADS];
__constant__ int lone_constant = 100;
__device__ float4 lone_vector = {1, 2, 3, 4};

__global__ void sum_constants(double *sums) {
  const Constants &mine = constants[threadIdx.x];
  sums[threadIdx.x] = mine.byte + mine.half + mine.word + mine.pair + mine.single + mine.real + constants[3].word;
}

__global__ void use_lone_variables(double *sums) {
  const float4 vector = lone_vector;
  sums[threadIdx.x] = lone_constant + vector.x + vector.y + vector.z + vector.w;
  __syncthreads();
  lone_vector = {vector.w, vector.z, vector.y, vector.x};
}

// More sums than RISC-V has registers.
__global__ void spill(double *sums, int turns) {
  constexpr int SUMS = 48;
  float sum[SUMS] = {};
  for (int turn = 0; turn < turns; turn++) {
#pragma unroll
    for (int i = 0; i < SUMS; i++) sum[i] = sum[i] * 2 + static_cast<float>(threadIdx.x + i);
  }
  float total = 0;
#pragma unroll
  for (const float each : sum) total += each;
  sums[threadIdx.x] = total;
}

template <class Expected>
int sum_failures(const char *name, const double *device, Expected expected) {
  double sums[THREADS];
  int failures = cudaMemcpy(sums, device, sizeof sums, cudaMemcpyDefault) != cudaSuccess;
  for (int i = 0; i < THREADS; i++) failures += sums[i] != expected(i);
  if (failures) printf("wrong in %s\n", name);
  return failures;
}

int main() {
  Constants values[THREADS];
  for (int i = 0; i < THREADS; i++) {
    values[i] = {static_cast<signed char>(-i), static_cast<short>(-2 * i), -4 * i, -8LL * i, 16.0F * i, 32.0 * i};
  }
  double *sums = nullptr;
  cudaMalloc(&sums, THREADS * sizeof *sums);
  cudaMemcpyToSymbol(constants, values, sizeof values);
  sum_constants<<<1, THREADS>>>(sums);
  int failures = sum_failures("constants", sums, [](int i) { return 33 * i - 12; });
  spill<<<1, THREADS>>>(sums, 3);
  failures += sum_failures("spills", sums, [](int i) { return 7 * (48 * i + 48 * 47 / 2); });
  use_lone_variables<<<1, THREADS>>>(sums);
  failures += sum_failures("lone variables", sums, [](int) { return 110; });

  failures += mirror_failures<float, 4>() + mirror_failures<float, 2>() + mirror_failures<double, 2>();
  failures += mirror_failures<int, 4>() + mirror_failures<int, 2>() + mirror_failures<long long, 2>();
  failures += mirror_failures<short, 8>() + mirror_failures<signed char, 16>() + mirror_failures<signed char, 4>();
  return failures + mirror_failures<unsigned char, 2>() != 0;
}
