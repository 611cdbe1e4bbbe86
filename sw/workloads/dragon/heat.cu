// A stencil, like Rodinia's hotspot: one step of heat spreading over a chip. It reads temperatures.bin and power.bin,
// and writes next.bin. ways.cuh has the usage.
#include "ways.cuh"

constexpr unsigned COLUMNS = 2048, BLOCKS_IN_ROW = COLUMNS / BLOCK_THREADS;
constexpr float CONDUCTANCE = 0.125f;

__global__ void spread(const float *temperatures, const float *power, float *next, unsigned rows) {
  const unsigned row = blockIdx.x / BLOCKS_IN_ROW, column = blockIdx.x % BLOCKS_IN_ROW * BLOCK_THREADS + threadIdx.x;
  const size_t place = static_cast<size_t>(row) * COLUMNS + column;
  const float *here = temperatures + place;
  const float north = *(row ? here - COLUMNS : here), south = *(row + 1 < rows ? here + COLUMNS : here);
  const float west = *(column ? here - 1 : here), east = *(column + 1 < COLUMNS ? here + 1 : here);
  next[place] = *here + power[place] + CONDUCTANCE * (north + south + west + east - 4 * *here);
}

int main(int count, char **words) {
  const Request request(count, words);
  const auto rows = static_cast<unsigned>(request.bytes / 3 / (COLUMNS * sizeof(float)));
  const size_t cells = static_cast<size_t>(rows) * COLUMNS;
  const Array<float> temperatures(request, Role::input, "temperatures.bin", cells);
  const Array<float> power(request, Role::input, "power.bin", cells);
  const Array<float> next(request, Role::output, "next.bin", cells);
  spread<<<rows * BLOCKS_IN_ROW, BLOCK_THREADS>>>(temperatures.data(), power.data(), next.data(), rows);
  require(cudaGetLastError(), "spread");
}
