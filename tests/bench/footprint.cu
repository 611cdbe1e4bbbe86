// The host fills some MiB of unified memory, a kernel changes every word, and the host checks a word of each page.
#include <stdlib.h>

__global__ void add_index(unsigned long *words) {
  size_t index = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  words[index] += index;
}

int main(int, char **argv) {
  const size_t count = strtoul(argv[1], nullptr, 10) << 20 >> 3, page_words = 512;
  unsigned long *words;
  if (cudaMallocManaged(&words, count * sizeof *words)) return 1;
  for (size_t i = 0; i < count; i += page_words) words[i] = i;
  add_index<<<count / 256, 256>>>(words);
  if (cudaDeviceSynchronize()) return 1;
  for (size_t i = 0; i < count; i += page_words) {
    if (words[i] != 2 * i) return 1;
  }
  return 0;
}
