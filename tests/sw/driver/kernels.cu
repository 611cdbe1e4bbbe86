// The kernel image that the natively compiled driver runs.

struct Reversal {
  const int *input;
  int *output;
  int offset;
};

// Reverses each block's part, by way of shared memory and a stack.
__global__ void reverse(Reversal job) {
  __shared__ int tile[128];
  volatile int scratch[8];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  scratch[i % 8] = job.input[i];
  tile[threadIdx.x] = scratch[i % 8];
  __syncthreads();
  job.output[i] = tile[blockDim.x - 1 - threadIdx.x] + job.offset;
}
