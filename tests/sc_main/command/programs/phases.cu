// Five launches. The fourth starts while the third, in another stream, is still at work.
#include <cstdio>

constexpr int COUNT = 2048;
__device__ unsigned values[COUNT], sum, slow_sum;

template <int Step>
__global__ void advance() {
  values[blockIdx.x * blockDim.x + threadIdx.x] += Step * threadIdx.x;
}

__global__ void linger(int turns) {
  __shared__ unsigned ring[64];
  ring[threadIdx.x] = threadIdx.x;
  for (int turn = 0; turn < turns; turn++) {
    __syncthreads();
    const unsigned next = ring[(threadIdx.x + 1) % 64];
    __syncthreads();
    ring[threadIdx.x] = next * 3 + 1;
    if (turn % 64 == 0) atomicAdd(&slow_sum, next);
  }
}

__global__ void add_up() { atomicAdd(&sum, values[blockIdx.x * blockDim.x + threadIdx.x]); }

int main() {
  cudaStream_t slow = nullptr, quick = nullptr;
  cudaStreamCreate(&slow);
  cudaStreamCreate(&quick);
  advance<1><<<COUNT / 128, 128>>>();
  advance<2><<<COUNT / 128, 128>>>();
  cudaDeviceSynchronize();
  linger<<<10, 64, 0, slow>>>(5000);
  add_up<<<COUNT / 128, 128, 0, quick>>>();
  cudaDeviceSynchronize();
  advance<1><<<COUNT / 128, 128>>>();
  unsigned results[2] = {};
  cudaMemcpyFromSymbol(&results[0], sum, sizeof(unsigned));
  cudaMemcpyFromSymbol(&results[1], slow_sum, sizeof(unsigned));
  printf("%u %u\n", results[0], results[1]);
}
