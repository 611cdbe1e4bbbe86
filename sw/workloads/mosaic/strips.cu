// Each warp filters a strip of an image from top to bottom. Its loads are whole lines, but each row is a page.
#include "workload.cuh"

struct Strips {
  template <class Table>
  __host__ __device__ static unsigned of_thread(Table table, Shape shape, unsigned thread) {
    constexpr unsigned WIDTH = WORDS_IN_PAGE;
    const unsigned rows = shape.words / WIDTH, band = thread / WIDTH, bands = (shape.threads + WIDTH - 1) / WIDTH;
    unsigned level = 0;
    for (unsigned row = band * rows / bands; row < (band + 1) * rows / bands; row++) {
      level = level / 2 + table[row * WIDTH + thread % WIDTH] / 2;
    }
    return level;
  }
};

int main(int argc, char **argv) { return run_workload<Strips>(argc, argv, "strips", 4); }
