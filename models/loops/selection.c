#include "models/loops/selection.h"

#include <math.h>
#include <stdlib.h>

#include "models/common/allocate.h"

static uint64_t *row_of(const struct conflicts *conflicts, size_t loop) {
  return conflicts->bits + loop * conflicts->row_words;
}

static void set_conflict(const struct conflicts *conflicts, size_t one, size_t other) {
  row_of(conflicts, one)[other / 64] |= UINT64_C(1) << other % 64;
}

struct conflicts find_conflicts(const struct loop_graph *graph) {
  size_t count = graph->count, words = count / 64 + 1;
  struct conflicts conflicts = {words, allocate(count * words, sizeof(uint64_t))};
  for (size_t i = 0; i < graph->nesting_count; i++)
    set_conflict(&conflicts, graph->nestings[i].outer, graph->nestings[i].inner);
  // Warshall's closure.
  for (size_t middle = 0; middle < count; middle++) {
    for (size_t outer = 0; outer < count; outer++) {
      if (!in_conflict(&conflicts, outer, middle)) continue;
      for (size_t word = 0; word < words; word++) row_of(&conflicts, outer)[word] |= row_of(&conflicts, middle)[word];
    }
  }
  for (size_t one = 0; one < count; one++) {
    row_of(&conflicts, one)[one / 64] &= ~(UINT64_C(1) << one % 64);
    for (size_t other = 0; other < count; other++) {
      if (in_conflict(&conflicts, one, other)) set_conflict(&conflicts, other, one);
    }
  }
  return conflicts;
}

// A small group, with its sets as masks.
struct search {
  double benefits[SELECTION_MOST_EXHAUSTIVE];
  uint64_t neighbours[SELECTION_MOST_EXHAUSTIVE];
};

struct choice {
  uint64_t set;
  double benefit;
};

static uint64_t joined_to_first(const struct search *search, uint64_t set) {
  uint64_t joined = 0;
  for (uint64_t fringe = set & -set; fringe; fringe &= ~joined) {
    joined |= fringe & -fringe;
    fringe |= search->neighbours[__builtin_ctzll(fringe)] & set;
  }
  return joined;
}

// Branches on the loop with the most conflicts, and solves apart the parts into which the rest falls.
static struct choice search_best(const struct search *search, uint64_t set) {
  if (!set) return (struct choice){0};
  uint64_t part = joined_to_first(search, set);
  int pivot = 0, most_conflicts = -1;
  double sum = 0;
  for (uint64_t left = part; left; left &= left - 1) {
    int member = __builtin_ctzll(left), conflicts = __builtin_popcountll(search->neighbours[member] & part);
    sum += search->benefits[member];
    if (conflicts <= most_conflicts) continue;
    most_conflicts = conflicts;
    pivot = member;
  }
  uint64_t others = part & ~(UINT64_C(1) << pivot);
  struct choice best = search_best(search, others & ~search->neighbours[pivot]);
  best.set |= UINT64_C(1) << pivot;
  best.benefit += search->benefits[pivot];
  if (sum - search->benefits[pivot] > best.benefit) {
    const struct choice without = search_best(search, others);
    if (without.benefit > best.benefit) best = without;
  }
  const struct choice rest = search_best(search, set & ~part);
  return (struct choice){best.set | rest.set, best.benefit + rest.benefit};
}

struct member {
  size_t loop;
  double benefit;
};

static void select_by_search(const struct member *group, size_t size, const struct conflicts *conflicts,
                             enum selection *selections) {
  struct search search = {0};
  for (size_t i = 0; i < size; i++) {
    search.benefits[i] = group[i].benefit;
    for (size_t k = 0; k < size; k++)
      search.neighbours[i] |= (uint64_t)in_conflict(conflicts, group[i].loop, group[k].loop) << k;
  }
  for (uint64_t set = search_best(&search, (UINT64_C(1) << size) - 1).set; set; set &= set - 1) {
    selections[group[__builtin_ctzll(set)].loop] = SELECTED_BY_SEARCH;
  }
}

static int compare_members(const void *left_item, const void *right_item) {
  const struct member *left = left_item, *right = right_item;
  if (left->benefit != right->benefit) return left->benefit > right->benefit ? -1 : 1;
  return left->loop < right->loop ? -1 : 1;
}

static void select_greedily(struct member *group, size_t size, const struct conflicts *conflicts,
                            enum selection *selections) {
  qsort(group, size, sizeof *group, compare_members);
  for (size_t i = 0; i < size; i++) {
    size_t k = 0;
    while (k < i && !(selections[group[k].loop] && in_conflict(conflicts, group[i].loop, group[k].loop))) k++;
    if (k == i) selections[group[i].loop] = SELECTED_GREEDILY;
  }
}

void select_in_graph(const struct loop_graph *graph, const struct conflicts *conflicts, enum selection *selections) {
  struct member *group = allocate(graph->count, sizeof *group);
  bool *is_placed = allocate(graph->count, sizeof *is_placed);
  for (size_t loop = 0; loop < graph->count; loop++) {
    selections[loop] = NOT_SELECTED;
    is_placed[loop] = !(graph->benefits[loop] > 0);
  }
  for (size_t first = 0; first < graph->count; first++) {
    if (is_placed[first]) continue;
    size_t size = 0;
    group[size++] = (struct member){first, graph->benefits[first]};
    for (size_t next = 0; next < size; next++) {
      for (size_t loop = first + 1; loop < graph->count; loop++) {
        if (is_placed[loop] || !in_conflict(conflicts, group[next].loop, loop)) continue;
        is_placed[loop] = true;
        group[size++] = (struct member){loop, graph->benefits[loop]};
      }
    }
    if (size <= SELECTION_MOST_EXHAUSTIVE) {
      select_by_search(group, size, conflicts, selections);
    } else {
      select_greedily(group, size, conflicts, selections);
    }
  }
  free(group);
  free(is_placed);
}

void select_in_tree(size_t count, const uint32_t *parents, const double *benefits, bool *selected) {
  double *best_below = allocate(count, sizeof *best_below);
  bool *is_covered = allocate(count, sizeof *is_covered);
  for (size_t node = count; node-- > 1;) best_below[parents[node]] += fmax(benefits[node], best_below[node]);
  selected[0] = false;
  for (size_t node = 1; node < count; node++) {
    selected[node] = !is_covered[parents[node]] && benefits[node] > best_below[node];
    is_covered[node] = is_covered[parents[node]] || selected[node];
  }
  free(best_below);
  free(is_covered);
}
