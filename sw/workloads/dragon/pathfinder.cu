// A dynamic program, like Rodinia's pathfinder: the cheapest way down a wall of costs to each place of its last row,
// stepping straight or diagonally. It reads wall.bin, a row at a time, and writes costs.bin. ways.cuh has the usage.
#include "ways.cuh"

constexpr unsigned COLUMNS = 65536;

__global__ void descend(const int *row, const int *above, int *below) {
  const unsigned column = blockIdx.x * BLOCK_THREADS + threadIdx.x;
  const int left = above[column ? column - 1 : column], right = above[column + 1 < COLUMNS ? column + 1 : column];
  below[column] = row[column] + min(above[column], min(left, right));
}

int main(int count, char **words) {
  const Request request(count, words);
  const size_t rows = request.bytes / (COLUMNS * sizeof(int));
  const Array<int> wall(request, Role::input, "wall.bin", rows * COLUMNS);
  const Array<int> costs(request, Role::output, "costs.bin", COLUMNS);
  int *sums = nullptr;  // two rows, which take turns
  require(cudaMalloc(&sums, 2 * COLUMNS * sizeof(int)), "cudaMalloc");

  const int *above = wall.data();
  for (size_t row = 1; row < rows; row++) {
    int *below = row + 1 == rows ? costs.data() : sums + row % 2 * COLUMNS;
    descend<<<COLUMNS / BLOCK_THREADS, BLOCK_THREADS>>>(wall.data() + row * COLUMNS, above, below);
    above = below;
  }
  require(cudaGetLastError(), "descend");
}
