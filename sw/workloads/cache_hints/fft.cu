// Many Fourier transforms of 256 points, in place, with a kernel for each pass of radix 4. Each kernel buffers its
// results for the next. Argument: KiB of data.
#include <cmath>

#include "../common/workload.cuh"

constexpr unsigned POINTS = 256, SAMPLES = 8;

struct alignas(8) Complex {
  float real, imaginary;
};

__host__ __device__ Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imaginary + b.imaginary}; }
__host__ __device__ Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imaginary - b.imaginary}; }
__host__ __device__ Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

__constant__ Complex roots[POINTS];

__host__ __device__ Complex input_at(unsigned index) {
  const unsigned bits = scramble(index);
  return {static_cast<float>(bits % 256) / 128 - 1, static_cast<float>(bits / 256 % 256) / 128 - 1};
}

__global__ void prepare(Complex *values) { __stcp(&values[thread_number()], input_at(thread_number())); }

// Point p of transform t is at p * transforms + t, so that neighbouring threads take neighbouring transforms.
// A butterfly's four points lie `span` apart.
__global__ void pass(Complex *values, unsigned transforms, unsigned span) {
  const unsigned butterfly = blockIdx.y, place = butterfly % span, stride = span * transforms;
  Complex *first = values + (4 * (butterfly - place) + place) * transforms + thread_number();
  const Complex a = __ldcc(first), b = __ldcc(first + stride);
  const Complex c = __ldcc(first + 2 * stride), d = __ldcc(first + 3 * stride);
  const Complex odd = b - d, turned = {odd.imaginary, -odd.real};
  const unsigned root = place * (POINTS / 4 / span);
  __stcp(first, a + c + (b + d));
  __stcp(first + stride, (a - c + turned) * roots[root]);
  __stcp(first + 2 * stride, (a + c - (b + d)) * roots[2 * root]);
  __stcp(first + 3 * stride, (a - c - turned) * roots[3 * root]);
}

// The passes leave each frequency at the point whose digits, in base 4, are its own in reverse.
unsigned point_of(unsigned frequency) {
  unsigned point = 0;
  for (unsigned left = POINTS; left > 1; left /= 4, frequency /= 4) point = 4 * point + frequency % 4;
  return point;
}

int main(int argc, char **argv) {
  const unsigned kibibytes = count_argument(argc, argv, 1, 1536);
  const unsigned transforms = blocks_for((kibibytes + 1) / (POINTS * sizeof(Complex) / 1024)) * BLOCK_THREADS;
  Complex host_roots[POINTS];
  for (unsigned root = 0; root < POINTS; root++) {
    const float angle = static_cast<float>(-2 * M_PI * root / POINTS);
    host_roots[root] = {cosf(angle), sinf(angle)};
  }
  check(cudaMemcpyToSymbol(roots, host_roots, sizeof host_roots));
  Complex *values = allocate<Complex>(size_t{POINTS} * transforms);
  prepare<<<blocks_for(POINTS * transforms), BLOCK_THREADS>>>(values);
  for (unsigned span = POINTS / 4; span > 0; span /= 4) {
    pass<<<dim3(blocks_for(transforms), POINTS / 4), BLOCK_THREADS>>>(values, transforms, span);
  }

  bool passed = true;
  for (unsigned sample = 0; sample < SAMPLES; sample++) {
    const unsigned frequency = scramble(2 * sample) % POINTS, transform = scramble(2 * sample + 1) % transforms;
    Complex error = download(values + point_of(frequency) * transforms + transform, 1)[0];
    for (unsigned point = 0; point < POINTS; point++) {
      error = error - input_at(point * transforms + transform) * host_roots[point * frequency % POINTS];
    }
    passed &= std::hypot(error.real, error.imaginary) < 1e-3f;
  }
  return report("fft", kibibytes, passed);
}
