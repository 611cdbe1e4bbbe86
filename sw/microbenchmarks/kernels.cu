// Whole kernels whose rates on a V100 have been published, each in the shape in which it was measured.
#include "measure.cuh"

namespace {

constexpr unsigned STREAM_THREADS = 1024;

__global__ void copy(const double *a, double *c) {
  const int i = blockDim.x * blockIdx.x + threadIdx.x;
  c[i] = a[i];
}

__global__ void triad(double *a, const double *b, const double *c) {
  const int i = blockDim.x * blockIdx.x + threadIdx.x;
  a[i] = b[i] + 0.4 * c[i];
}

template <class T>
__device__ T sum_over_block(T value) {
  __shared__ T sums[STREAM_THREADS];
  sums[threadIdx.x] = value;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  return sums[threadIdx.x];
}

__global__ void dot(const double *a, const double *b, double *sums, int count) {
  double sum = 0;
  for (int i = blockDim.x * blockIdx.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x) sum += a[i] * b[i];
  sum = sum_over_block(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// `launch` gets a block's worth of each array for each of its blocks.
template <class Launch>
double stream_rate(size_t arrays, unsigned threads, Launch launch) {
  const Stream stream(arrays * threads * sizeof(double));
  const size_t count = stream.pieces() * threads;
  const DeviceArray<double> a(count), b(count), c(count);
  return stream.rate([&](size_t first, unsigned blocks) {
    launch(blocks, a.get() + first * threads, b.get() + first * threads, c.get() + first * threads);
  });
}

double copy_rate() {
  return stream_rate(2, STREAM_THREADS,
                     [](unsigned blocks, double *a, double *b, double *) { copy<<<blocks, STREAM_THREADS>>>(a, b); });
}

double triad_rate() {
  return stream_rate(3, STREAM_THREADS, [](unsigned blocks, double *a, double *b, double *c) {
    triad<<<blocks, STREAM_THREADS>>>(a, b, c);
  });
}

double dot_rate() {
  const unsigned grid = 2 * properties().multiProcessorCount;
  return stream_rate(2, STREAM_THREADS, [&](unsigned blocks, double *a, double *b, double *c) {
    dot<<<grid, STREAM_THREADS>>>(a, b, c, static_cast<int>(blocks * STREAM_THREADS));
  });
}

__global__ void scale(double *a, const double *__restrict__ b, size_t count) {
  const size_t i = threadIdx.x + blockIdx.x * blockDim.x;
  if (i < count) a[i] = b[i] * 1.2;
}

// Shared memory that it never uses keeps an SM to two blocks, so their size sets the occupancy.
template <unsigned THREADS>
double scale_rate() {
  const size_t shared_bytes = properties().sharedMemPerMultiprocessor / 3 + 1;
  return stream_rate(2, THREADS, [&](unsigned blocks, double *a, double *b, double *) {
    scale<<<blocks, THREADS, shared_bytes>>>(a, b, size_t{blocks} * THREADS);
  });
}

constexpr unsigned TILE = 32, SIDE = 8192;

__global__ void transpose_directly(const float *in, float *out, unsigned side) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < side && y < side) out[x * side + y] = in[y * side + x];
}

template <unsigned PADDING>
__global__ void transpose_tiles(const float *in, float *out, unsigned side) {
  __shared__ float tile[TILE][TILE + PADDING];
  const unsigned left = blockIdx.x * blockDim.x, top = blockIdx.y * blockDim.y;
  if (left + threadIdx.x >= side || top + threadIdx.y >= side) return;
  tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * side + left + threadIdx.x];
  // As in the kernel that was measured, which allows blocks that are not square.
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x, row = thread / blockDim.y,
                 column = thread % blockDim.y;
  __syncthreads();
  out[(left + row) * side + top + column] = tile[column][row];
}

// Of the first rows of tiles of the whole matrix.
double transpose_rate(void (*kernel)(const float *, float *, unsigned)) {
  const Stream stream(2 * sizeof(float) * TILE * SIDE);
  const DeviceArray<float> in(size_t{SIDE} * SIDE), out(size_t{SIDE} * SIDE);
  return stream.rate([&](size_t first, unsigned rows) {
    kernel<<<dim3(SIDE / TILE, rows), dim3(TILE, TILE)>>>(in.get() + first * TILE * SIDE, out.get() + first * TILE,
                                                          SIDE);
  });
}

constexpr unsigned REDUCE_THREADS = 256, REDUCE_LOADS = 128;

__global__ void reduce(const float *in, float *sums) {
  const float *mine = in + blockIdx.x * REDUCE_THREADS * REDUCE_LOADS + threadIdx.x;
  float sum = 0;
#pragma unroll
  for (unsigned load = 0; load < REDUCE_LOADS; load++) sum += mine[load * REDUCE_THREADS];
  sum = sum_over_block(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// One launch: 1,024 blocks for 80 SMs.
double reduce_rate() {
  const unsigned blocks = properties().multiProcessorCount * 1024 / 80;
  const size_t count = size_t{blocks} * REDUCE_THREADS * REDUCE_LOADS;
  const DeviceArray<float> in(count), sums(blocks);
  const double seconds = seconds_of([&] { reduce<<<blocks, REDUCE_THREADS>>>(in.get(), sums.get()); });
  return static_cast<double>(count * sizeof(float)) / seconds / 1e9;
}

__global__ void multiply_tiles(float *c, const float *a, const float *b, int inner, int columns) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int first = 0; first < inner; first += TILE) {
    a_tile[y][x] = a[row * inner + first + x];
    b_tile[y][x] = b[(first + y) * columns + column];
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * columns + column] = sum;
}

// One launch in a row of them. The columns are 640 for 80 SMs.
double multiply_rate() {
  const int rows = 320, inner = 320, columns = (properties().multiProcessorCount + 3) / 4 * TILE;
  const DeviceArray<float> a(rows * inner), b(inner * columns), c(rows * columns);
  const auto launch = [&] {
    multiply_tiles<<<dim3(columns / TILE, rows / TILE), dim3(TILE, TILE)>>>(c.get(), a.get(), b.get(), inner, columns);
  };
  launch();
  return 2.0 * rows * inner * columns / seconds_of(launch) / 1e9;
}

}  // namespace

int main(int argc, char **argv) {
  return print_figures(argc, argv,
                       {
                           {"stream.copy", "GB/s", copy_rate},
                           {"stream.triad", "GB/s", triad_rate},
                           {"stream.dot", "GB/s", dot_rate},
                           {"scale.6.25%", "GB/s", scale_rate<64>},
                           {"scale.12.5%", "GB/s", scale_rate<128>},
                           {"scale.25%", "GB/s", scale_rate<256>},
                           {"scale.50%", "GB/s", scale_rate<512>},
                           {"scale.100%", "GB/s", scale_rate<1024>},
                           {"matrix_multiply", "GFLOP/s", multiply_rate},
                           {"transpose.naive", "GB/s", [] { return transpose_rate(transpose_directly); }},
                           {"transpose.tiled", "GB/s", [] { return transpose_rate(transpose_tiles<0>); }},
                           {"transpose.padded", "GB/s", [] { return transpose_rate(transpose_tiles<1>); }},
                           {"reduction", "GB/s", reduce_rate},
                       });
}
