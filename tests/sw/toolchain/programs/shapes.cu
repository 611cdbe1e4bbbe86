// Kernels whose entries and code kernel_image_test.cpp examines. None of them is run.

struct Empty {};
struct Three {
  char bytes[3];
};
struct Table {
  int values[100];
};

extern "C" {

__global__ void arguments(char first, double real, Empty, Three three, float2 pair, Table table, short *out) {
  *out = first + real + three.bytes[2] + pair.y + table.values[threadIdx.x];
}

__global__ void add(const float *a, const float *b, float *c) { c[threadIdx.x] = a[threadIdx.x] * b[threadIdx.x] + 1; }

__global__ void count(int *whole, float *real, int *old) {
  atomicAdd(whole, 1);
  atomicAdd(real, 1);
  *old = atomicMax(whole, 5);
}

__global__ void poll(volatile float *flag) {
  volatile __shared__ int near;
  near = 1;
  flag[1] = flag[0] + near;
}

__global__ void tile(float *out) {
  __shared__ float rows[16][16], columns[16][16];
  rows[threadIdx.y][threadIdx.x] = out[threadIdx.x];
  columns[threadIdx.y][threadIdx.x] = out[threadIdx.y];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 16; k++) sum += rows[threadIdx.y][k] * columns[k][threadIdx.x];
  out[threadIdx.x] = sum;
}

__global__ void padded(double *out) {
  __shared__ char odd[5];
  extern __shared__ double dynamic[];
  *out = odd[threadIdx.x] + dynamic[threadIdx.x];
}

// The source has the blocks in the reverse of the order that lanes need.
__global__ void backwards(volatile int *marks) {
  goto first;
last:
  marks[0] = 0x444;
  return;
join:
  marks[0] = 0x333;
  if (marks[1]) goto first;
  goto last;
side:
  marks[2] = 0x222;
  goto join;
first:
  marks[0] = 0x111;
  if (marks[1]) goto side;
  goto join;
}

__device__ __noinline__ int inner(int index) {
  volatile int values[5000];
  values[index] = 1;
  return values[0];
}
__device__ __noinline__ int outer(int index) {
  volatile int values[100];
  values[index] = inner(index) + inner(index + 1);
  return values[0];
}
__global__ void nested(int *out) { *out = outer(*out); }

__device__ int depth(const int *tree, int at) {
  return at ? 1 + max(depth(tree, tree[at]), depth(tree, tree[-at])) : 0;
}
__global__ void recursive(int *out) { *out = depth(out, *out); }
__global__ void indirect(void (*function)()) { function(); }
__global__ void sized_late(int *out) { *out = ((volatile int *)__builtin_alloca(*out))[1]; }

__global__ void mathematics(double *x) { *x = pow(*x, sin(*x)) + lgamma(*x); }
__global__ void prints() { printf("hello\n"); }

__constant__ short weights[3] = {7, 8, 9};
__device__ long counter = 5;
__device__ char large[1 << 24];
}

template <class T, int N>
__global__ void generic(T) {}
template __global__ void generic<float, 3>(float);
