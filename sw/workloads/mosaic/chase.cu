// Hostile to TLBs: each thread follows pointers at random, so every lane of every load wants a page of its own.
#include "workload.cuh"

struct Chase {
  template <class Table>
  __host__ __device__ static unsigned of_thread(Table table, Shape shape, unsigned thread) {
    unsigned word = scramble(thread);
    for (unsigned hop = 0; hop < 3; hop++) word = scramble(table[pick(word, shape.words)] + thread);
    return word;
  }
};

int main(int argc, char **argv) { return run_workload<Chase>(argc, argv, "chase", 8); }
