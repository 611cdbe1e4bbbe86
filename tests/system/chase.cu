// Prints the cycles that one dependent load takes, chasing round two pointers.
// Arguments: "plain" or "volatile", and the bytes between the pointers.
#include <cstdio>
#include <cstdlib>
#include <cstring>

template <class Link>
__global__ void chase(void *start, int steps, long long *out) {
  void *at = start;
  const long long begin = clock64();
#pragma unroll 1
  for (int step = 0; step < steps; step++) at = *static_cast<Link *>(at);
  const long long end = clock64();
  out[0] = end - begin;
  out[1] = at == start;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const size_t distance = strtoul(argv[2], nullptr, 0);
  char *first = nullptr;
  long long *out = nullptr;
  cudaMalloc(&first, 8 << 20);
  cudaMalloc(&out, 2 * sizeof *out);
  char *second = first + distance;
  cudaMemcpy(first, &second, sizeof second, cudaMemcpyHostToDevice);
  cudaMemcpy(second, &first, sizeof first, cudaMemcpyHostToDevice);

  // The first run warms the caches, and the difference between the others leaves out what is not a step.
  const int steps[] = {16, 16, 48};
  long long cycles[3];
  for (int run = 0; run < 3; run++) {
    if (strcmp(argv[1], "volatile") == 0) {
      chase<void *volatile><<<1, 1>>>(first, steps[run], out);
    } else {
      chase<void *><<<1, 1>>>(first, steps[run], out);
    }
    if (cudaMemcpy(&cycles[run], out, sizeof *out, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  }
  printf("%g\n", static_cast<double>(cycles[2] - cycles[1]) / (steps[2] - steps[1]));
}
