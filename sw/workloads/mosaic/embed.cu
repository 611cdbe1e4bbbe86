// Each warp sums vectors of one line from all over the table, as a look-up of embeddings does.
#include "workload.cuh"

struct Embed {
  template <class Table>
  __host__ __device__ static unsigned of_thread(Table table, Shape shape, unsigned thread) {
    unsigned sum = 0;
    for (unsigned item = 0; item < 64; item++) {
      sum += table[pick(scramble(thread / WARP * 64 + item), shape.words / WARP) * WARP + thread % WARP];
    }
    return sum;
  }
};

int main(int argc, char **argv) { return run_workload<Embed>(argc, argv, "embed", 8); }
