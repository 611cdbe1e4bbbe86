// The other half of language.cu's test of several files.
static __device__ int same_name;
static __global__ void same_kernel(int *out) { *out = same_name * 10; }

__device__ int second_table[] = {0, 21};
__device__ int from_second_file(int x) { return x * same_name; }

void launch_second(int *out) {
  int two = 2;
  cudaMemcpyToSymbol(same_name, &two, sizeof two);
  same_kernel<<<1, 1>>>(out);
}
