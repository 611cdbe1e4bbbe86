// The other half of language.cu's test of several files.
static __device__ int same_name;
__constant__ int second_factor = 3;
static __global__ void same_kernel(int *out) {
  extern __shared__ int first_table[];  // not language.cu's variable of this name
  first_table[0] = same_name * 10 * (second_factor / 2);
  __syncthreads();
  *out = first_table[0];
}

__device__ int second_table[] = {0, 21};
__device__ int from_second_file(int x) { return x * same_name; }

template <class T>
struct Doubled {
  T value;
  __device__ explicit Doubled(T x) : value(x + x) {}
};
template struct Doubled<int>;

void launch_second(int *out) {
  int two = 2;
  cudaMemcpyToSymbol(same_name, &two, sizeof two);
  same_kernel<<<1, 1, sizeof(int)>>>(out);
}
