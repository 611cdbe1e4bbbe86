// Launches, arguments, memory spaces and calls. It is linked with second_file.cu.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

#include "check.cuh"

__global__ void number_threads(unsigned *numbers, int warp_size) {
  dim3 thread = threadIdx;
  const uint3 &block = blockIdx;
  unsigned in_block = (thread.z * blockDim.y + thread.y) * blockDim.x + thread.x;
  unsigned in_grid = (block.z * gridDim.y + block.y) * gridDim.x + block.x;
  numbers[in_grid * blockDim.x * blockDim.y * blockDim.z + in_block] +=
      thread.x | thread.y << 4 | thread.z << 8 | block.x << 12 | block.y << 16 | block.z << 20;
  DEVICE_CHECK(warpSize == warp_size && gridDim.z == 4 && blockDim.z == 2);
}

static void test_grid() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  std::vector<unsigned> numbers(24 * 70), expected;
  Buffer<unsigned> buffer(24 * 70);
  number_threads<<<dim3(2, 3, 4), dim3(5, 7, 2)>>>(buffer.data, properties.warpSize);
  CHECK_KERNEL();
  cudaMemcpy(numbers.data(), buffer.data, numbers.size() * sizeof(unsigned), cudaMemcpyDeviceToHost);
  for (unsigned b = 0; b < 24; b++) {
    for (unsigned t = 0; t < 70; t++) {
      expected.push_back(t % 5 | t / 5 % 7 << 4 | t / 35 << 8 | b % 2 << 12 | b / 2 % 3 << 16 | b / 6 << 20);
    }
  }
  CHECK(std::equal(numbers.begin(), numbers.end(), expected.begin()));
}

// One of each way in which the C ABI passes a value.
struct Empty {};
struct Bytes {
  char a, b, c;
};
struct Mixed {
  float real;
  int whole;
};
struct Pointer {
  int *to;
};
struct Large {
  int values[40];
};
struct Owner {
  long value;
  __host__ __device__ ~Owner() {}
};
enum class Colour : short { RED, BLUE };

__global__ void take_arguments(bool flag, Empty, Bytes bytes, signed char small, Mixed mixed, double2 pair, Large large,
                               Colour colour, Pointer pointer, float4 four, Owner owner, const Large table,
                               unsigned short half, double real, long3 three, float last) {
  DEVICE_CHECK(flag && bytes.a == 1 && bytes.b == -2 && bytes.c == 3 && small == -4 && colour == Colour::BLUE);
  DEVICE_CHECK(mixed.real == 0.5f && mixed.whole == -6 && pair.x == 7 && pair.y == 8 && four.x == 1 && four.w == 4);
  DEVICE_CHECK(owner.value == 9 && half == 65535 && real == 0.1 && three.z == -3 && last == 11);
  DEVICE_CHECK(table.values[threadIdx.x] == threadIdx.x * threadIdx.x);
  // Each thread has a copy of its own.
  large.values[threadIdx.x] = -1;
  __syncthreads();
  int sum = 0;
  for (int value : large.values) sum += value;
  pointer.to[threadIdx.x] = sum;
}

template <class Function>
__global__ void apply(int *values, Function function) {
  values[threadIdx.x] = function(threadIdx.x);
}

static void test_arguments() {
  Large squares;
  for (int i = 0; i < 40; i++) squares.values[i] = i * i;
  Buffer<int> out(40);
  take_arguments<<<1, 40>>>(true, {}, {1, -2, 3}, -4, {0.5f, -6}, {7, 8}, squares, Colour::BLUE, {out.data},
                            make_float4(1, 2, 3, 4), {9}, squares, 65535, 0.1, {-1, -2, -3}, 11);
  CHECK_KERNEL();
  CHECK(out[0] == 20539 && out[39] == 20539 - 39 * 39);

  int scale = 3;
  apply<<<1, 8>>>(out.data, [=] __device__(int i) { return i * scale; });
  CHECK_KERNEL();
  CHECK(out[7] == 21);
}

__shared__ int mailbox;

__device__ __noinline__ int read_mailbox_and_dynamic(int index) {
  extern __shared__ int dynamic_words[];
  return mailbox + dynamic_words[index];
}

// The two instances differ in static shared memory, and share a function that uses both kinds.
template <int STATIC_BYTES>
__global__ void mix_shared() {
  __shared__ char bytes[STATIC_BYTES];
  extern __shared__ unsigned char dynamic_bytes[];
  int i = threadIdx.x, other = blockDim.x - 1 - i;
  for (int k = i; k < STATIC_BYTES; k += blockDim.x) bytes[k] = 5;
  ((int *)dynamic_bytes)[i] = i;
  if (i == 0) mailbox = 1000 * blockIdx.x;
  __syncthreads();
  DEVICE_CHECK(read_mailbox_and_dynamic(other) == 1000 * blockIdx.x + other);
  DEVICE_CHECK(bytes[STATIC_BYTES - 1 - i % STATIC_BYTES] == 5 && (size_t)dynamic_bytes % 16 == 0);
}

template <class T>
__global__ void add_up(T *total) {
  extern __shared__ __align__(8) char storage[];
  T *partial = (T *)storage;
  partial[threadIdx.x] = threadIdx.x + 1;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) *total = partial[0];
}

static void test_shared_memory() {
  mix_shared<3><<<3, 96, 96 * sizeof(int)>>>();
  CHECK_KERNEL();
  mix_shared<700><<<3, 96, 96 * sizeof(int)>>>();
  CHECK_KERNEL();
  Buffer<double> real(1);
  Buffer<int> whole(1);
  add_up<<<1, 1024, 1024 * sizeof(double)>>>(real.data);
  add_up<<<1, 64, 64 * sizeof(int)>>>(whole.data);
  CHECK_KERNEL();
  CHECK(real[0] == 524800 && whole[0] == 2080);
}

// The compiler starts loads early, but never ahead of a store that may be to the same place.
__global__ void store_then_load(int *global, const int *same_global, int zero) {
  __shared__ int shared[2];
  shared[0] = shared[1] = 0;
  __syncthreads();
  int *either = zero ? global : shared;
  global[1] = global[0] + 5;
  either[1] = same_global[1] + 1;
  global[0] = shared[zero + 1];
}

static void test_aliases() {
  Buffer<int> words(2);
  store_then_load<<<1, 1>>>(words.data, words.data, 0);
  CHECK_KERNEL();
  CHECK(words[0] == 6 && words[1] == 5);
}

__constant__ float weights[4] = {1, 2, 3, 4};
__device__ int counter = 5, zeros[100];
__device__ int *counter_address = &counter;

__global__ void use_variables(float third_weight) {
  static int launches;
  DEVICE_CHECK(weights[2] == third_weight && zeros[99] == 0);
  *counter_address += ++launches;
}

static void test_variables() {
  use_variables<<<1, 1>>>(3);
  float weight = 30;
  CHECK(cudaMemcpyToSymbol(weights, &weight, sizeof weight, 2 * sizeof weight) == cudaSuccess);
  use_variables<<<1, 1>>>(30);
  CHECK_KERNEL();
  CHECK(fetch(counter) == 8);
}

__host__ __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ int twice(int x) { return 2 * x; }
__device__ int square(int x) { return x * x; }
__device__ int (*operations[])(int) = {twice, square};

struct Shape {
  __device__ virtual int corners() const = 0;
  __device__ virtual ~Shape() {}
};
template <int CORNERS>
struct Polygon : Shape {
  __device__ int corners() const override { return CORNERS; }
};
__device__ __noinline__ int count_corners(const Shape &shape) { return shape.corners(); }

__host__ __device__ __noinline__ int sort_and_pick(int seed) {
  int values[600];
  int count = 10 + seed % 7;
  for (int i = 0; i < count; i++) values[i * 30] = (seed + 3) * (i + 5) % 23;
  for (int i = 1; i < count; i++) {
    for (int j = i * 30; j > 0 && values[j - 30] > values[j]; j -= 30) {
      int lower = values[j];
      values[j] = values[j - 30], values[j - 30] = lower;
    }
  }
  return std::max(values[seed % count * 30], 2);
}

__global__ void call(int *results) {
  int i = threadIdx.x;
  Polygon<3> triangle;
  Polygon<4> rectangle;
  DEVICE_CHECK(count_corners(i % 3 ? (Shape &)triangle : rectangle) == (i % 3 ? 3 : 4));
  DEVICE_CHECK(operations[i % 2](i) == (i % 2 ? i * i : 2 * i));
  results[i] = fibonacci(i % 10);
}

__global__ void use_local_array(int *results) { results[threadIdx.x] = sort_and_pick(threadIdx.x); }

static void test_calls() {
  Buffer<int> results(40);
  call<<<1, 40>>>(results.data);
  CHECK_KERNEL();
  CHECK(results[9] == 34 && results[36] == 8);
  use_local_array<<<1, 40>>>(results.data);
  CHECK_KERNEL();
  for (int i = 0; i < 40; i += 3) CHECK(results[i] == sort_and_pick(i));
}

// second_file.cu has a kernel and a variable of these names too.
static __device__ int same_name = 1;
static __global__ void same_kernel(int *out) { *out = same_name; }
__device__ int from_second_file(int x);
template <class T>
struct Doubled {
  T value;
  __device__ explicit Doubled(T x);
};
extern __device__ int second_table[];
__device__ int first_table[1];
extern __constant__ int second_factor;
void launch_second(int *out);
__global__ void cross_files() { DEVICE_CHECK(from_second_file(second_table[1]) == Doubled<int>(21).value); }

static void test_files() {
  Buffer<int> out(2);
  same_kernel<<<1, 1>>>(out.data);
  launch_second(out.data + 1);
  cross_files<<<1, 1>>>();
  CHECK_KERNEL();
  CHECK(out[0] == 1 && out[1] == 20 && fetch(same_name) == 1);

  int seven = 7;
  CHECK(fetch(second_factor) == 3 && cudaMemcpyToSymbol(second_factor, &seven, sizeof seven) == cudaSuccess);
  launch_second(out.data + 1);
  int first = -1;
  CHECK(cudaMemcpyFromSymbol(&first, first_table, sizeof first) == cudaSuccess && first == 0 && out[1] == 60);
}

int main() {
  test_grid();
  test_arguments();
  test_shared_memory();
  test_aliases();
  test_variables();
  test_calls();
  test_files();
  std::cout << "beta " << std::beta(1.0, 4.0) << std::endl;
  return finish();
}
