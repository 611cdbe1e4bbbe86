// What the microbenchmarks share. Each is a plain CUDA program that prints a line, "name value unit", for each figure.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

inline cudaDeviceProp properties() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  return device;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) { check(cudaMalloc(&items_, count * sizeof(T))); }
  DeviceArray(const DeviceArray &) = delete;
  DeviceArray &operator=(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(items_); }

  T *get() const { return items_; }
  T read(size_t index = 0) const {
    T item;
    check(cudaGetLastError());
    check(cudaMemcpy(&item, items_ + index, sizeof item, cudaMemcpyDeviceToHost));
    return item;
  }

 private:
  T *items_ = nullptr;
};

// By the GPU's clock.
template <class Work>
double seconds_of(Work work) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  work();
  check(cudaGetLastError());
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds / 1e3;
}

struct Figure {
  const char *name, *unit;
  double (*measure)();
};

// Prints the figures that the arguments name, or all of them.
inline int print_figures(int argc, char **argv, std::initializer_list<Figure> figures) {
  const auto print = [](const Figure &figure) {
    printf("%-28s %9.2f %s\n", figure.name, figure.measure(), figure.unit);
  };
  if (argc == 1) {
    for (const Figure &figure : figures) print(figure);
  }
  for (int i = 1; i < argc; i++) {
    const Figure *figure = figures.begin();
    while (figure != figures.end() && strcmp(figure->name, argv[i]) != 0) figure++;
    if (figure == figures.end()) {
      fprintf(stderr, "there is no figure '%s'; the figures are:\n", argv[i]);
      for (const Figure &known : figures) fprintf(stderr, "  %s\n", known.name);
      return 2;
    }
    print(*figure);
  }
  return 0;
}

// The gigabytes a second at which a kernel streams through memory for as long as one likes. `launch(first, count)` runs
// it on some pieces of its data. One launch brings the L2 to its steady state, and the difference between a short one
// and a long one leaves out the start and the end.
class Stream {
 public:
  explicit Stream(size_t piece_bytes)
      : piece_bytes_(piece_bytes), step_((properties().l2CacheSize / 2 + piece_bytes - 1) / piece_bytes) {}

  size_t pieces() const { return (WARM + SHORT + LONG) * step_; }

  template <class Launch>
  double rate(Launch launch) const {
    launch(0, WARM * step_);
    const double short_seconds = seconds_of([&] { launch(WARM * step_, SHORT * step_); });
    const double long_seconds = seconds_of([&] { launch((WARM + SHORT) * step_, LONG * step_); });
    return static_cast<double>((LONG - SHORT) * step_ * piece_bytes_) / (long_seconds - short_seconds) / 1e9;
  }

 private:
  static constexpr size_t WARM = 3, SHORT = 2, LONG = 8;
  size_t piece_bytes_, step_;
};
