// Arguments: how many fills of 64 bytes to make, and the status to exit with. Then a multiply-add for each of 65,536
// floats, copied in and out, and a kernel of integers alone.
#include <cstdlib>

const int COUNT = 65536;
float values[COUNT];

__global__ void scale(float *numbers) {
  float &number = numbers[blockIdx.x * blockDim.x + threadIdx.x];
  number = fmaf(number, 3, 1);
}

__global__ void mark(int *numbers) { numbers[threadIdx.x] = threadIdx.x + 7; }

int main(int argc, char **argv) {
  float *numbers;
  cudaMalloc(&numbers, sizeof values);
  for (int fill = argc > 1 ? atoi(argv[1]) : 0; fill > 0; fill--) cudaMemset(numbers, 0, 64);
  cudaMemcpy(numbers, values, sizeof values, cudaMemcpyHostToDevice);
  scale<<<COUNT / 256, 256>>>(numbers);
  mark<<<1, 32>>>((int *)numbers);
  cudaMemcpy(values, numbers, sizeof values, cudaMemcpyDeviceToHost);
  return argc > 2 ? atoi(argv[2]) : 0;
}
