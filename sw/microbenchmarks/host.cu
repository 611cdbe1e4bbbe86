// What launches and copies cost the host.
#include <chrono>

#include "measure.cuh"

namespace {

constexpr size_t MIB = 1 << 20;

// The mean of some runs after a first, by the host's clock, up to the GPU's end.
template <class Work>
double microseconds_each(int runs, Work work) {
  work();
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < runs; run++) work();
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / runs;
}

__global__ void scale(float *out, const float *in, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 1.23F * in[i];
}

// A kernel that takes a V100 2.9 us.
double launch_microseconds(int runs, bool waits) {
  constexpr int COUNT = 500000, THREADS = 512;
  const DeviceArray<float> in(COUNT), out(COUNT);
  return microseconds_each(runs, [&] {
    scale<<<(COUNT + THREADS - 1) / THREADS, THREADS>>>(out.get(), in.get(), COUNT);
    if (waits) check(cudaStreamSynchronize(nullptr));
  });
}

// From pinned memory.
double copy_microseconds(size_t bytes) {
  const DeviceArray<char> device(bytes);
  void *host = nullptr;
  check(cudaMallocHost(&host, bytes));
  const double microseconds =
      microseconds_each(1, [&] { check(cudaMemcpyAsync(device.get(), host, bytes, cudaMemcpyHostToDevice)); });
  check(cudaFreeHost(host));
  return microseconds;
}

}  // namespace

int main(int argc, char **argv) {
  return print_figures(
      argc, argv,
      {
          // The first launch of a row has nothing to hide behind.
          {"launch.queued", "us",
           [] { return (5 * launch_microseconds(5, false) - launch_microseconds(1, false)) / 4; }},
          {"launch.waited", "us", [] { return launch_microseconds(2, true); }},
          {"pcie.1KiB", "us", [] { return copy_microseconds(1024); }},
          {"pcie.1MiB", "GB/s", [] { return MIB / copy_microseconds(MIB) / 1e3; }},
          {"pcie.peak", "GB/s", [] { return 4 * MIB / (copy_microseconds(5 * MIB) - copy_microseconds(MIB)) / 1e3; }},
      });
}
