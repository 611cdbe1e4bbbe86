// What the workloads of this folder share. In each, every thread reads from one table in its own pattern and leaves a
// word, of which the host checks a sample. Arguments: the table's size in MiB, and the number of blocks.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

constexpr unsigned WORDS_IN_PAGE = 1024, WORDS_IN_MIB = 256 * WORDS_IN_PAGE, WARP = 32, BLOCK_THREADS = 128;

// The table is one tile over and over, so the host spends little time on it. A prime number of pages keeps a wrong
// translation from finding the right words.
constexpr unsigned TILE_WORDS = 31 * WORDS_IN_PAGE;

__host__ __device__ inline unsigned scramble(unsigned word) {
  word = (word ^ word >> 16) * 0x7feb352dU;
  word = (word ^ word >> 15) * 0x846ca68bU;
  return word ^ word >> 16;
}

// A number below `count`, from a scrambled word.
__host__ __device__ inline unsigned pick(unsigned word, unsigned count) {
  return static_cast<unsigned>(static_cast<unsigned long long>(word) * count >> 32);
}

struct Shape {
  unsigned words, threads;
};

struct HostTable {
  const unsigned *tile;
  unsigned operator[](unsigned index) const { return tile[index % TILE_WORDS]; }
};

template <class Work>
__global__ void read_table(const unsigned *table, Shape shape, unsigned *results) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  results[thread] = Work::of_thread(table, shape, thread);
}

inline void require(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

// Programs that run together take different times to get ready, and their kernels should meet.
inline void sleep_until_next_tenth_second() {
  constexpr long TENTH_NS = 100000000;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const timespec rest{0, TENTH_NS - now.tv_nsec % TENTH_NS};
  nanosleep(&rest, nullptr);
}

template <class Work>
int run_workload(int argc, char **argv, const char *name, int default_mib) {
  const int mib = argc > 1 ? atoi(argv[1]) : default_mib, blocks = argc > 2 ? atoi(argv[2]) : 120;
  if (mib < 1 || mib > 4096 || blocks < 1 || blocks > 65536) {
    fprintf(stderr, "usage: %s [MIB from 1 to 4096 [BLOCKS from 1 to 65536]]\n", name);
    return 2;
  }
  const Shape shape{mib * WORDS_IN_MIB, blocks * BLOCK_THREADS};
  std::vector<unsigned> tile(TILE_WORDS), results(shape.threads);
  for (unsigned index = 0; index < TILE_WORDS; index++) tile[index] = scramble(index);

  unsigned *table = nullptr, *gpu_results = nullptr;
  require(cudaMalloc(&table, shape.words * sizeof *table));
  require(cudaMalloc(&gpu_results, shape.threads * sizeof *gpu_results));
  for (unsigned start = 0; start < shape.words; start += TILE_WORDS) {
    const unsigned words = shape.words - start < TILE_WORDS ? shape.words - start : TILE_WORDS;
    require(cudaMemcpy(table + start, tile.data(), words * sizeof *table, cudaMemcpyHostToDevice));
  }
  sleep_until_next_tenth_second();
  read_table<Work><<<blocks, BLOCK_THREADS>>>(table, shape, gpu_results);
  require(cudaMemcpy(results.data(), gpu_results, shape.threads * sizeof *gpu_results, cudaMemcpyDeviceToHost));

  unsigned wrong = 0;
  for (unsigned thread = 0; thread < shape.threads; thread += 61) {
    wrong += results[thread] != Work::of_thread(HostTable{tile.data()}, shape, thread);
  }
  printf("%s %d MiB %s\n", name, mib, wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
