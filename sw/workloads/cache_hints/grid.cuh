// A grid of cells that kernels work through in tiles, reading each tile once, past the L2, into shared memory.
#pragma once

#include <cmath>

#include "../common/workload.cuh"

constexpr int WIDTH = 512, TILE_WIDTH = 128, TILE_HEIGHT = 32, SAMPLES = 12;

// The cells beyond an edge repeat those on it.
struct Grid {
  int height;

  // The least whole number of tiles for which some arrays of floats take this much.
  static Grid taking(unsigned kibibytes, unsigned arrays) {
    const unsigned row_of_tiles = WIDTH * TILE_HEIGHT * sizeof(float) * arrays / 1024;
    return {static_cast<int>((kibibytes + row_of_tiles - 1) / row_of_tiles * TILE_HEIGHT)};
  }

  unsigned cells() const { return WIDTH * height; }
  dim3 tiles() const { return dim3(WIDTH / TILE_WIDTH, height / TILE_HEIGHT); }
  __host__ __device__ int cell(int x, int y) const {
    return (y < 0 ? 0 : y < height ? y : height - 1) * WIDTH + (x < 0 ? 0 : x < WIDTH ? x : WIDTH - 1);
  }

  // Whether some cells, the corners among them, are what `expected` says.
  template <class Expected>
  bool matches(const float *values, Expected expected) const {
    bool same = true;
    for (unsigned sample = 0; sample < SAMPLES; sample++) {
      const int at = static_cast<int>(sample < 2 ? sample * (cells() - 1) : scramble(sample) % cells());
      same &= std::fabs(download(values + at, 1)[0] / expected(at) - 1) < 1e-5f;
    }
    return same;
  }
};

struct Cross {
  float centre, north, south, west, east;
};

// `value` gives a cell's.
template <class Value>
Cross cross_round(Grid grid, int cell, Value value) {
  const int x = cell % WIDTH, y = cell / WIDTH;
  return {value(cell), value(grid.cell(x, y - 1)), value(grid.cell(x, y + 1)), value(grid.cell(x - 1, y)),
          value(grid.cell(x + 1, y))};
}

// Calls `visit` with each cell of the thread's column of its block's tile, and the values round it.
template <class Visit>
__device__ void visit_tile(Grid grid, const float *values, Visit visit) {
  __shared__ float tile[TILE_HEIGHT + 2][TILE_WIDTH + 2];
  const int thread = static_cast<int>(threadIdx.x), column = thread + 1;
  const int left = static_cast<int>(blockIdx.x) * TILE_WIDTH, top = static_cast<int>(blockIdx.y) * TILE_HEIGHT;
  // A batch of loads is under way before the first is used. A larger one would spill, and reach the L2 as plain
  // accesses.
  constexpr int BATCH = (TILE_HEIGHT + 2) / 2;
#pragma unroll 1
  for (int first = 0; first < TILE_HEIGHT + 2; first += BATCH) {
    float loaded[BATCH];
    for (int row = 0; row < BATCH; row++)
      loaded[row] = __ldcc(&values[grid.cell(left + thread, top + first + row - 1)]);
    for (int row = 0; row < BATCH; row++) tile[first + row][column] = loaded[row];
  }
  if (thread < 2 * TILE_HEIGHT) {
    const int row = thread / 2 + 1, side = thread % 2 * (TILE_WIDTH + 1);
    tile[row][side] = __ldcc(&values[grid.cell(left + side - 1, top + row - 1)]);
  }
  __syncthreads();
  for (int row = 1; row <= TILE_HEIGHT; row++) {
    visit((top + row - 1) * WIDTH + left + thread,
          Cross{tile[row][column], tile[row - 1][column], tile[row + 1][column], tile[row][column - 1],
                tile[row][column + 1]});
  }
}

// From 1 to 2.
__host__ __device__ inline float noise(unsigned number) {
  return 1 + static_cast<float>(scramble(number) % 1024) / 1024;
}
