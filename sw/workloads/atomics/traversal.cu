// Breadth-first search of a random graph, with a kernel for each level. Threads claim vertices with atomicMin.
// Arguments: vertices, hubs. Half of the edges lead to the hubs, so fewer hubs mean more contention.
#include <algorithm>

#include "../common/workload.cuh"

constexpr unsigned DEGREE = 6, UNREACHED = ~0u;

struct Graph {
  unsigned vertices, hubs;

  __host__ __device__ unsigned neighbour(unsigned vertex, unsigned edge) const {
    return scramble(vertex * DEGREE + edge) % (edge % 2 ? hubs : vertices);
  }
};

__global__ void expand(Graph graph, unsigned *levels, unsigned level, unsigned *grew) {
  const unsigned vertex = thread_number();
  if (vertex >= graph.vertices || levels[vertex] != level) return;
  for (unsigned edge = 0; edge < DEGREE; edge++) {
    if (atomicMin(&levels[graph.neighbour(vertex, edge)], level + 1) == UNREACHED) grew[level] = 1;
  }
}

std::vector<unsigned> search_on_host(const Graph &graph, std::vector<unsigned> levels) {
  std::vector<unsigned> order = {0};
  for (size_t visited = 0; visited < order.size(); visited++) {
    for (unsigned edge = 0; edge < DEGREE; edge++) {
      const unsigned next = graph.neighbour(order[visited], edge);
      if (levels[next] != UNREACHED) continue;
      levels[next] = levels[order[visited]] + 1;
      order.push_back(next);
    }
  }
  return levels;
}

int main(int argc, char **argv) {
  const unsigned vertices = count_argument(argc, argv, 1, 8192);
  const Graph graph = {vertices, std::min(count_argument(argc, argv, 2, vertices), vertices)};
  std::vector<unsigned> levels(vertices, UNREACHED);
  levels[0] = 0;
  unsigned *gpu_levels = upload(levels), *grew = upload(std::vector<unsigned>(vertices));
  unsigned level = 0;
  do {
    expand<<<blocks_for(vertices), BLOCK_THREADS>>>(graph, gpu_levels, level, grew);
  } while (download(grew + level++, 1)[0]);
  return report("traversal", vertices, download(gpu_levels, vertices) == search_on_host(graph, levels));
}
