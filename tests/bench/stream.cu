// One kernel adds up the 32-bit words of a file that DRAGON maps. Takes the file, its size, and the sum that is right.
#include <dragon.h>

#include <cstdlib>

constexpr unsigned BLOCKS = 160, BLOCK_THREADS = 256;

__global__ void add_up(const unsigned *words, size_t count, unsigned *total) {
  unsigned sum = 0;
  for (size_t index = blockIdx.x * BLOCK_THREADS + threadIdx.x; index < count; index += BLOCKS * BLOCK_THREADS) {
    sum += words[index];
  }
  atomicAdd(total, sum);
}

int main(int count, char **arguments) {
  if (count != 4) return 2;
  const size_t bytes = std::strtoull(arguments[2], nullptr, 10);
  void *words = nullptr;
  unsigned *total = nullptr, sum = 0;
  if (dragon_map(arguments[1], bytes, D_F_READ, &words) || cudaMalloc(&total, sizeof sum)) return 1;
  cudaMemset(total, 0, sizeof sum);
  add_up<<<BLOCKS, BLOCK_THREADS>>>(static_cast<unsigned *>(words), bytes / sizeof sum, total);
  if (cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost) || dragon_unmap(words)) return 1;
  return sum != std::strtoul(arguments[3], nullptr, 10);
}
