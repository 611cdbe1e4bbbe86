// Programs that share a GPU. The first argument names a part to play, and the second how many ms to sleep first.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr unsigned SECRET = 0x5ec2e7ed, VALUES = 24, THREADS = 256, BLOCKS = 16, PAGE = 4096;

// Leaves the secret in registers, on the stack and in shared memory.
__global__ void hide(unsigned secret, unsigned *memory) {
  __shared__ volatile unsigned shared[THREADS];
  volatile unsigned stack[VALUES];
  unsigned values[VALUES];
  shared[threadIdx.x] = secret;
#pragma unroll
  for (unsigned i = 0; i < VALUES; i++) {
    stack[(i + threadIdx.x) % VALUES] = values[i] = secret;
    asm volatile("" : "+r"(values[i]));
  }
#pragma unroll
  for (unsigned value : values) asm volatile("" : : "r"(value));
  memory[threadIdx.x] = stack[threadIdx.x % VALUES] & shared[threadIdx.x];
}

// Counts the secrets in those three places, without writing them first. It knows only the secret's complement.
__global__ void seek(unsigned complement, unsigned *found) {
  __shared__ volatile unsigned shared[THREADS];
  volatile unsigned stack[VALUES];
  unsigned values[VALUES];
#pragma unroll
  for (unsigned &value : values) asm volatile("" : "=r"(value));
  const auto is_secret = [&](unsigned value) { return value + complement == ~0U; };
#pragma unroll
  for (unsigned value : values) {
    asm volatile("" : "+r"(value));
    if (is_secret(value)) atomicAdd(&found[0], 1);
  }
  for (unsigned i = 0; i < VALUES; i++) {
    if (is_secret(stack[(i + threadIdx.x) % VALUES])) atomicAdd(&found[1], 1);
  }
  if (is_secret(shared[threadIdx.x])) atomicAdd(&found[2], 1);
}

__global__ void seek_in_memory(unsigned complement, const unsigned *memory, size_t pages, unsigned *found) {
  for (size_t page = threadIdx.x; page < pages; page += THREADS) {
    if (memory[page * PAGE / sizeof *memory] + complement == ~0U) atomicAdd(&found[3], 1);
  }
}

__global__ void count(unsigned rounds, unsigned *result) {
  unsigned sum = 0;
  for (unsigned round = 0; round < rounds; round++) asm volatile("addw %0, %0, %1" : "+r"(sum) : "r"(3));
  *result = sum;
}

__global__ void touch_pages(const volatile char *memory, size_t bytes) {
  for (size_t at = 0; at < bytes; at += PAGE + memory[at]) {
  }
}

static size_t spare_bytes() {
  size_t free_bytes = 0, total_bytes = 0;
  cudaMemGetInfo(&free_bytes, &total_bytes);
  return free_bytes - (size_t{4} << 20);
}

static unsigned *allocate(size_t bytes) {
  unsigned *memory = nullptr;
  cudaMalloc(&memory, bytes);
  return memory;
}

static void play_hider() {
  const size_t bytes = spare_bytes();
  unsigned *memory = allocate(bytes);
  const std::vector<unsigned> secrets(PAGE / sizeof(unsigned), SECRET);
  cudaMemcpy(memory, secrets.data(), PAGE, cudaMemcpyHostToDevice);
  for (size_t done = PAGE; done < bytes; done *= 2) {
    cudaMemcpy(memory + done / sizeof *memory, memory, done < bytes - done ? done : bytes - done,
               cudaMemcpyDeviceToDevice);
  }
  hide<<<BLOCKS, THREADS>>>(SECRET, memory);
  cudaFree(memory);
}

static void play_seeker() {
  unsigned counts[4] = {}, *found = allocate(sizeof counts);
  cudaMemset(found, 0, sizeof counts);
  seek<<<BLOCKS, THREADS>>>(~SECRET, found);
  const size_t bytes = spare_bytes();
  seek_in_memory<<<1, THREADS>>>(~SECRET, allocate(bytes), bytes / PAGE, found);
  cudaMemcpy(counts, found, sizeof counts, cudaMemcpyDeviceToHost);
  const auto word = [](unsigned secrets) { return secrets ? "found" : "clean"; };
  printf("registers %s, stack %s, shared %s, memory %s\n", word(counts[0]), word(counts[1]), word(counts[2]),
         word(counts[3]));
}

// Its one allocation lies at the start of its heap.
static void play_counter(unsigned rounds) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, 0);
  unsigned sum = 0, *result = allocate(sizeof sum);
  count<<<BLOCKS, THREADS>>>(rounds, result);
  cudaMemcpy(&sum, result, sizeof sum, cudaMemcpyDeviceToHost);
  printf("%u on %d SMs\n", sum, properties.multiProcessorCount);
}

int main(int argc, char **argv) {
  const auto plays = [&](const char *part) { return strcmp(argv[1], part) == 0; };
  if (argc > 2) usleep(atoi(argv[2]) * 1000);
  if (plays("hider") || plays("both")) play_hider();
  if (plays("seeker") || plays("both")) play_seeker();
  if (plays("counter")) play_counter(argc > 3 ? atoi(argv[3]) : 100);
  if (plays("intruder")) count<<<1, 1>>>(1, reinterpret_cast<unsigned *>(0x1400000000));
  if (plays("walker")) touch_pages<<<1, 1>>>(reinterpret_cast<char *>(allocate(5 << 20)), 5 << 20);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
