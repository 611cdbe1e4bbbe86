// Kind to TLBs: a thread loads one word, beside its neighbours' words, and then only computes.
#include "workload.cuh"

struct Hash {
  template <class Table>
  __host__ __device__ static unsigned of_thread(Table table, Shape shape, unsigned thread) {
    unsigned word = table[thread % shape.words];
    for (unsigned round = 0; round < 320; round++) word = scramble(word + round);
    return word;
  }
};

int main(int argc, char **argv) { return run_workload<Hash>(argc, argv, "hash", 2); }
