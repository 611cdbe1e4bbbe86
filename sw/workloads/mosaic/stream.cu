// Each block sums its own stretch of the table, so a page is used up before the next is touched.
#include "workload.cuh"

struct Stream {
  template <class Table>
  __host__ __device__ static unsigned of_thread(Table table, Shape shape, unsigned thread) {
    const unsigned stretch = shape.words / shape.threads * BLOCK_THREADS, start = thread / BLOCK_THREADS * stretch;
    unsigned sum = 0;
    for (unsigned at = thread % BLOCK_THREADS; at < stretch; at += BLOCK_THREADS) sum += table[start + at];
    return sum;
  }
};

int main(int argc, char **argv) { return run_workload<Stream>(argc, argv, "stream", 4); }
