// For GDB to look into. The argument, if any, picks a way to go wrong.
#include <cassert>
#include <cstdio>
#include <cstring>

__device__ int scale = 3;
__device__ int arrivals;

__device__ int triple(int value) {
  const int result = value * scale;
  return result;
}

__global__ void reverse(const int *in, int *out) {
  __shared__ int tile[64];
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = triple(in[index]);
  __syncthreads();
  int mirrored = tile[blockDim.x - 1 - threadIdx.x];
  if (index % 2) {
    mirrored += 1000;
  } else {
    mirrored += 2000;
  }
  out[index] = mirrored;
  if (index == 100) atomicAdd(&arrivals, 7);
}

__global__ void await(const volatile int *flag) {
  while (*flag == 0) {
  }
}

int total;

int accumulate(int value) {
  total += value;
  return total;
}

int main(int count, char **arguments) {
  const char *mishap = count > 1 ? arguments[1] : "";
  int host[256], *in = nullptr, *out = nullptr;
  for (int i = 0; i < 256; i++) host[i] = i;
  cudaMalloc(&in, sizeof host);
  cudaMalloc(&out, sizeof host);
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  if (strcmp(mishap, "hang") == 0) await<<<1, 32>>>(in);
  reverse<<<4, 64>>>(in, strcmp(mishap, "kernel") == 0 ? nullptr : out);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
  accumulate(host[0]);
  accumulate(host[77]);
  assert(strcmp(mishap, "assert") != 0);
  if (strcmp(mishap, "host") == 0) *out = 1;
  printf("total %d\n", total);
  fflush(stdout);
  while (strcmp(mishap, "spin") == 0) total ^= 1;
}
