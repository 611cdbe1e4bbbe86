// The temperature of a chip, from the power that each cell dissipates, with a kernel for each step of time. Each kernel
// buffers its result for the next. Argument: KiB of data.
#include <utility>

#include "grid.cuh"

constexpr int STEPS = 4;

__host__ __device__ float first_temperature(int cell) { return 40 * noise(2 * cell); }
__host__ __device__ float power_of(int cell) { return noise(2 * cell + 1); }

__host__ __device__ float next_temperature(Cross now, float power) {
  constexpr float AMBIENT = 30, SIDEWAYS = 0.2f, UPWARDS = 0.01f;
  const float inflow = SIDEWAYS * (now.north + now.south + now.west + now.east - 4 * now.centre);
  return now.centre + power + inflow + UPWARDS * (AMBIENT - now.centre);
}

__global__ void prepare(float *temperatures, float *powers) {
  const int cell = static_cast<int>(thread_number());
  __stcp(&temperatures[cell], first_temperature(cell));
  powers[cell] = power_of(cell);
}

__global__ void step(Grid grid, const float *temperatures, const float *powers, float *next) {
  visit_tile(grid, temperatures,
             [=](int cell, Cross now) { __stcp(&next[cell], next_temperature(now, __ldcc(&powers[cell]))); });
}

float temperature_after(int steps, Grid grid, int cell) {
  if (!steps) return first_temperature(cell);
  return next_temperature(cross_round(grid, cell, [=](int at) { return temperature_after(steps - 1, grid, at); }),
                          power_of(cell));
}

int main(int argc, char **argv) {
  const unsigned kibibytes = count_argument(argc, argv, 1, 1536);
  const Grid grid = Grid::taking(kibibytes, 3);
  float *now = allocate<float>(grid.cells()), *next = allocate<float>(grid.cells());
  float *powers = allocate<float>(grid.cells());
  prepare<<<blocks_for(grid.cells()), BLOCK_THREADS>>>(now, powers);
  for (int done = 0; done < STEPS; done++, std::swap(now, next)) {
    step<<<grid.tiles(), TILE_WIDTH>>>(grid, now, powers, next);
  }
  return report("hotspot", kibibytes,
                grid.matches(now, [=](int cell) { return temperature_after(STEPS, grid, cell); }));
}
