// A flow of least cost, by successive shortest paths with Bellman-Ford over linked arcs. The argument is the number of
// nodes.
#include "common.h"

enum { MOST_NODES = 20000, DEGREE = 5, PATHS = 5, FAR = 1 << 28 };

static struct arc {
  int to, cost, capacity;
  struct arc *next;
} arcs[2 * DEGREE * MOST_NODES];  // in pairs, each with its reverse
static int arc_count;

static struct node {
  struct arc *first, *arrival;
  int distance, has_changed;
} nodes[MOST_NODES];

static struct arc *reverse_of(const struct arc *arc) { return &arcs[(arc - arcs) ^ 1]; }

static void add_arc(int from, int to, int cost, int capacity) {
  arcs[arc_count] = (struct arc){to, cost, capacity, nodes[from].first};
  nodes[from].first = &arcs[arc_count++];
}

static int relax_from(struct node *node) {
  int improved = 0;
  node->has_changed = 0;
  for (struct arc *arc = node->first; arc; arc = arc->next) {
    struct node *next = &nodes[arc->to];
    if (!arc->capacity || node->distance + arc->cost >= next->distance) continue;
    next->distance = node->distance + arc->cost;
    next->arrival = arc;
    next->has_changed = 1;
    improved++;
  }
  return improved;
}

static void find_distances(int count) {
  for (int i = 0; i < count; i++) {
    nodes[i].distance = i ? FAR : 0;
    nodes[i].has_changed = !i;
  }
  for (int improved = 1; improved;) {
    improved = 0;
    for (int i = 0; i < count; i++) {
      if (nodes[i].has_changed) improved += relax_from(&nodes[i]);
    }
  }
}

// Returns the cost of what it could send.
static long augment(int sink) {
  int flow = FAR;
  for (int at = sink; at; at = reverse_of(nodes[at].arrival)->to) {
    if (nodes[at].arrival->capacity < flow) flow = nodes[at].arrival->capacity;
  }
  for (int at = sink; at; at = reverse_of(nodes[at].arrival)->to) {
    nodes[at].arrival->capacity -= flow;
    reverse_of(nodes[at].arrival)->capacity += flow;
  }
  return (long)flow * nodes[sink].distance;
}

int main(int count, char **arguments) {
  int node_count = 1 + size_argument(count, arguments, 1200, MOST_NODES - 1), sink = node_count - 1;
  for (int i = 0; i < DEGREE * node_count; i++) {
    int to = (int)random_below((uint32_t)node_count), cost = 1 + (int)random_below(100);
    add_arc(i / DEGREE, to, cost, 1 + (int)random_below(9));
    add_arc(to, i / DEGREE, -cost, 0);
  }
  long cost = 0;
  for (int path = 0; path < PATHS; path++) {
    find_distances(node_count);
    if (nodes[sink].distance < FAR) cost += augment(sink);
  }
  printf("cost %ld\n", cost);
}
