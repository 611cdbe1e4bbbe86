// What kernels can call: atomics, fences, clocks, mathematics and printf.
#include <assert.h>
#include <builtin_types.h>
#include <cuda_profiler_api.h>
#include <math_constants.h>

#include <initializer_list>

#include "check.cuh"

const int BLOCKS = 3, THREADS = 70, ALL = BLOCKS * THREADS;

template <class T>
struct Totals {
  T add, subtract, least, greatest, all, any, parity, swapped, stepped;
};

// Shifting by 33 shows whether all 64 bits take part.
template <class T>
__global__ void combine(Totals<T> *totals, T *seen, int shift) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  T value = (T)(i - 100) * ((T)1 << shift);
  atomicAdd(&seen[atomicAdd(&totals->add, (T)1)], (T)1);
  atomicSub(&totals->subtract, value);
  atomicMin(&totals->least, value);
  atomicMax(&totals->greatest, value);
  atomicAnd(&totals->all, ~((T)1 << (i % 8 + shift)));
  atomicOr(&totals->any, (T)1 << (i % 8 + shift));
  atomicXor(&totals->parity, value);
  atomicAdd(&totals->swapped, atomicExch(&seen[ALL], value));
  for (T expected = 0, old; (old = atomicCAS(&totals->stepped, expected, expected - 3)) != expected;) expected = old;
}

template <class T>
static void test_integer_atomics(int shift) {
  Buffer<Totals<T>> totals(1);
  Buffer<T> seen(ALL + 1);
  cudaMemset(&totals.data->all, 0xff, sizeof(T));
  combine<<<BLOCKS, THREADS>>>(totals.data, seen.data, shift);
  CHECK_KERNEL();
  Totals<T> got = totals[0], want = {};
  for (int i = 0; i < ALL; i++) {
    T value = (T)(i - 100) * ((T)1 << shift);
    want.subtract -= value, want.parity ^= value;
    want.least = min(want.least, value), want.greatest = max(want.greatest, value);
  }
  CHECK(got.add == ALL && seen[0] == 1 && seen[ALL / 2] == 1 && seen[ALL - 1] == 1);
  CHECK(got.subtract == want.subtract && got.parity == want.parity);
  CHECK(got.least == want.least && got.greatest == want.greatest);
  CHECK(got.any == (T)255 << shift && got.all == ~got.any);
  CHECK(got.swapped + seen[ALL] == -want.subtract && got.stepped == (T)(-3 * ALL));
}

__device__ float real_sum, real_olds, real_slot = 1.5f;
__device__ double double_sum;
__device__ unsigned up, down;
__device__ unsigned short halves[2] = {7, 0};

__global__ void other_atomics() {
  __shared__ float block_sum;
  __shared__ int block_count;
  if (threadIdx.x == 0) block_sum = 0, block_count = 0;
  __syncthreads();
  atomicAdd(&block_sum, 0.5f);
  atomicAdd_block(&block_count, 2);
  atomicAdd(&real_olds, atomicAdd(&real_sum, 1.0f));
  atomicAdd(&double_sum, 0x1p-30 + 1);
  DEVICE_CHECK(atomicExch(&real_slot, 1.5f) == 1.5f);
  DEVICE_CHECK(atomicInc(&up, 99) <= 99);
  atomicDec(&down, 99);
  for (unsigned short expected = 0, old; (old = atomicCAS(&halves[1], expected, expected + 1)) != expected;) {
    expected = old;
  }
  __syncthreads();
  DEVICE_CHECK(2 * block_sum == THREADS && block_count == 2 * THREADS);
}

__device__ int lock, guarded;
__device__ volatile double message;
__device__ volatile signed char ready;

// Lanes of one warp wait for each other, and the first block waits for the last.
__global__ void wait_for_others() {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  guarded++;
  __threadfence();
  atomicExch(&lock, 0);

  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    message = 2.5;
    __threadfence();
    ready = -1;
  }
  while (blockIdx.x == 0 && ready >= 0) {
  }
  DEVICE_CHECK(blockIdx.x != 0 || message == 2.5);
}

static void test_synchronisation() {
  test_integer_atomics<int>(0);
  test_integer_atomics<unsigned>(0);
  test_integer_atomics<long long>(33);
  test_integer_atomics<unsigned long long>(33);
  other_atomics<<<BLOCKS, THREADS>>>();
  CHECK_KERNEL();
  CHECK(fetch(real_sum) == ALL && 2 * fetch(real_olds) == ALL * (ALL - 1) && fetch(double_sum) == ALL * (0x1p-30 + 1));
  CHECK(fetch(up) == ALL % 100 && fetch(down) == 100 - ALL % 100);
  unsigned short got[2];
  cudaMemcpyFromSymbol(got, halves, sizeof got);
  CHECK(got[0] == 7 && got[1] == ALL);
  wait_for_others<<<2, 36>>>();
  CHECK_KERNEL();
  CHECK(fetch(guarded) == 72);
}

const int FUNCTIONS = 20;

// The host runs the C library, and kernels run some of it too.
__host__ __device__ double evaluate(int function, float x) {
  int exponent;
  float sine, cosine;
  switch (function) {
  case 0: return expf(x);
  case 1: return logf(x);
  case 2: return sinf(x * 1e6f);
  case 3: return powf(x, 1.7f);
  case 4: return std::sqrt(x);
  case 5: return exp((double)x);
  case 6: return cos(x * 1e10);
  case 7: return pow((double)x, -3.3);
  case 8: return atan2((double)x, 2.0);
  case 9: return erf((double)x);
  case 10: return tgamma((double)x);
  case 11: return fmod(100.0, (double)x);
  case 12: return floorf(x) + ceil(x) + roundf(x) + rintf(x) + lrintf(x);
  case 13: return std::frexp(x, &exponent) + exponent;
  case 14: return ldexp((double)x, 10);
  case 15: return rsqrtf(x);
  case 16: return sincosf(x, &sine, &cosine), sine - cosine;
  case 17: return std::isinf(expf(x * 1000)) + std::isnan(log(-x));
  case 18: return tanhf(x);
  default: return hypot(x, 3.0f);
  }
}

__global__ void compute(double *results) {
  results[threadIdx.x] = evaluate(threadIdx.x % FUNCTIONS, threadIdx.x * 0.125f + 0.25f);
}

// The arguments keep the compiler from working these out itself.
__global__ void use_intrinsics(float one, int minus_two, float third, float same_third) {
  DEVICE_CHECK(min(minus_two, 1) == -2 && min(minus_two, 1u) == 1 && max(one, 0.5) == 1 && abs(minus_two) == 2);
  DEVICE_CHECK(max(one, NAN) == 1 && std::abs(-one) == 1 && abs(-third) == third && __saturatef(one * 3) == 1);
  DEVICE_CHECK(fabsf(__expf(one) - 2.7182818f) < 1e-6f && __fdividef(one, 4) == 0.25f && rsqrt(4.0 * one) == 0.5);
  DEVICE_CHECK(sinpif(one * 3) == 0 && cospi(one * 0.5) == 0 && cospif(one) == -1 && sinpi(one * -2.5) == -1);
  DEVICE_CHECK(__popc(minus_two) == 31 && __clz(minus_two + 2) == 32 && __ffs(minus_two) == 2);
  DEVICE_CHECK(__brev(minus_two) == 0x7fffffff && __mul24(minus_two, 0x1000003) == -6 && __umulhi(minus_two, 4) == 3);
  DEVICE_CHECK(__float_as_int(one) == 0x3f800000 && __mul64hi(minus_two, 1) == -1);
  // Three times the float nearest to a third is 1 + 2^-25, which only a fused multiply-add can see.
  DEVICE_CHECK(third * 3 - one == 0x1p-25f && __fadd_rn(__fmul_rn(same_third, 3), -one) == 0);

  DEVICE_CHECK(one / (one - 1) == CUDART_INF_F && 4 * atanf(one) == CUDART_PI_F && log(2.0 * one) == CUDART_LN2);

  char text[24];
  memset(text, 'a', 12 - minus_two);
  memcpy(text + 1, "bcdefghijklmnopq", 9 - minus_two);
  text[14] = 0;
  DEVICE_CHECK(strlen(text) == 14 && strcmp(text, "abcdefghijklaa") == 0);

  long long start = clock64();
  __syncthreads();
  DEVICE_CHECK(clock64() > start && clock() > 0);
  assert(one == 1);
}

// Lanes have the counts from -32 to 63, and NVIDIA's GPUs take them as unsigned.
__global__ void shift(unsigned word, int negative, unsigned *results) {
  int count = threadIdx.x - 32;
  results += 3 * threadIdx.x;
  results[0] = word << count, results[1] = word >> count, results[2] = negative >> count;
}

static void test_shifts() {
  Buffer<unsigned> results(3 * 96);
  const unsigned word = 0x87654321;
  shift<<<1, 96>>>(word, word, results.data);
  for (int count : {-32, -1, 0, 1, 31, 32, 33, 63}) {
    int at = 3 * (count + 32);
    bool fits = count >= 0 && count < 32;
    CHECK(results[at] == (fits ? word << count : 0) && results[at + 1] == (fits ? word >> count : 0));
    CHECK((int)results[at + 2] == (int)word >> (fits ? count : 31));
  }
}

static void test_mathematics() {
  Buffer<double> results(1024);
  compute<<<1, 1024>>>(results.data);
  CHECK_KERNEL();
  for (int i = 0; i < 3 * FUNCTIONS; i++) {
    const double wanted = evaluate(i % FUNCTIONS, i * 0.125f + 0.25f);
    CHECK(fabs(results[i] - wanted) <= 4e-7 * fabs(wanted));
  }
  use_intrinsics<<<1, 1>>>(1, -2, 1.0f / 3, 1.0f / 3);
  CHECK_KERNEL();
}

__global__ void print() {
  char word[] = "local";
  word[0] += threadIdx.x;
  for (int turn = 0; turn < 2; turn++) {
    if (threadIdx.x == turn) printf("%u: %s %-7.2f|%*d %llx %c%%\n", threadIdx.x, word, 1.5f, 4, -3, 1ull << 40, 'z');
    __syncthreads();
  }
  if (threadIdx.x == 0) DEVICE_CHECK(printf("plain\n") == 0 && printf("%d%s\n", 1, "") == 2);
}

int main() {
  test_synchronisation();
  test_shifts();
  test_mathematics();
  print<<<1, 2>>>();
  CHECK_KERNEL();
  return finish();
}
