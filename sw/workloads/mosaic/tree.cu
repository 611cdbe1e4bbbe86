// Each thread reads a node of every level of a tree that widens 16 times a level: a hot top, and scattered leaves.
#include "workload.cuh"

struct Tree {
  template <class Table>
  __host__ __device__ static unsigned of_thread(Table table, Shape shape, unsigned thread) {
    constexpr unsigned BRANCHES = 16;
    unsigned key = scramble(thread);
    for (unsigned level = 1, start = 0; start < shape.words; start += level, level *= BRANCHES) {
      const unsigned nodes = shape.words - start < level ? shape.words - start : level;
      key = scramble(key ^ table[start + pick(key, nodes)]);
    }
    return key;
  }
};

int main(int argc, char **argv) { return run_workload<Tree>(argc, argv, "tree", 8); }
