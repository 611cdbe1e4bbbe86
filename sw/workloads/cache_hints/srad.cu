// Speckle-reducing anisotropic diffusion of an image, after Yu and Acton. In each round, one kernel finds how freely
// each pixel diffuses, and another updates the image. Each buffers its results for the next. Argument: KiB of data.
#include "grid.cuh"

constexpr int ROUNDS = 2;

// What a round's first kernel leaves for its second: each pixel's coefficient, and its differences from its neighbours.
struct Fields {
  float *coefficients, *north, *south, *west, *east;
};

__host__ __device__ Cross differences(Cross pixel) {
  const float own = pixel.centre;
  return {own, pixel.north - own, pixel.south - own, pixel.west - own, pixel.east - own};
}

// Near 0 at an edge, and near 1 where the image varies no more than speckle does.
__host__ __device__ float coefficient(Cross step) {
  constexpr float SPECKLE = 0.04f;
  const float scale = 1 / step.centre, laplacian = (step.north + step.south + step.west + step.east) * scale;
  const float gradient =
      step.north * step.north + step.south * step.south + step.west * step.west + step.east * step.east;
  const float mean = 1 + laplacian / 4;
  const float variation = (gradient * scale * scale / 2 - laplacian * laplacian / 16) / (mean * mean);
  return fminf(1, SPECKLE * (1 + SPECKLE) / (SPECKLE * SPECKLE + variation));
}

__host__ __device__ float diffused(Cross step, Cross freedom) {
  constexpr float TIME_STEP = 0.125f;
  const float flow = freedom.centre * (step.north + step.west) + freedom.south * step.south + freedom.east * step.east;
  return step.centre + TIME_STEP * flow;
}

__global__ void prepare(float *image) { __stcp(&image[thread_number()], noise(thread_number())); }

__global__ void measure(Grid grid, const float *image, Fields fields) {
  visit_tile(grid, image, [=](int cell, Cross pixel) {
    const Cross step = differences(pixel);
    __stcp(&fields.coefficients[cell], coefficient(step));
    __stcp(&fields.north[cell], step.north);
    __stcp(&fields.south[cell], step.south);
    __stcp(&fields.west[cell], step.west);
    __stcp(&fields.east[cell], step.east);
  });
}

__global__ void diffuse(Grid grid, float *image, Fields fields) {
  visit_tile(grid, fields.coefficients, [=](int cell, Cross freedom) {
    const Cross step = {__ldcc(&image[cell]), __ldcc(&fields.north[cell]), __ldcc(&fields.south[cell]),
                        __ldcc(&fields.west[cell]), __ldcc(&fields.east[cell])};
    __stcp(&image[cell], diffused(step, freedom));
  });
}

float pixel_after(int rounds, Grid grid, int cell) {
  if (!rounds) return noise(cell);
  const auto steps_at = [=](int at) {
    return differences(cross_round(grid, at, [=](int each) { return pixel_after(rounds - 1, grid, each); }));
  };
  return diffused(steps_at(cell), cross_round(grid, cell, [=](int at) { return coefficient(steps_at(at)); }));
}

int main(int argc, char **argv) {
  const unsigned kibibytes = count_argument(argc, argv, 1, 1536);
  const Grid grid = Grid::taking(kibibytes, 6);
  const auto array = [&] { return allocate<float>(grid.cells()); };
  float *image = array();
  const Fields fields = {array(), array(), array(), array(), array()};
  prepare<<<blocks_for(grid.cells()), BLOCK_THREADS>>>(image);
  for (int round = 0; round < ROUNDS; round++) {
    measure<<<grid.tiles(), TILE_WIDTH>>>(grid, image, fields);
    diffuse<<<grid.tiles(), TILE_WIDTH>>>(grid, image, fields);
  }
  return report("srad", kibibytes, grid.matches(image, [=](int cell) { return pixel_after(ROUNDS, grid, cell); }));
}
