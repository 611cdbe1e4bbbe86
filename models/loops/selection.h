// Chooses loops of which none lies within another, for the greatest sum of benefits. A loop whose benefit is not above
// 0 is never chosen, but those around it and within it still conflict.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SELECTION_MOST_EXHAUSTIVE 50

struct nesting {
  uint32_t outer, inner;
};

struct loop_graph {
  size_t count;
  const double *benefits;
  const struct nesting *nestings;  // direct ones, which may form cycles
  size_t nesting_count;
};

// A bit for each pair of loops of which one lies within the other, however deeply.
struct conflicts {
  size_t row_words;
  uint64_t *bits;  // release with free()
};

struct conflicts find_conflicts(const struct loop_graph *graph);

static inline bool in_conflict(const struct conflicts *conflicts, size_t one, size_t other) {
  return conflicts->bits[one * conflicts->row_words + other / 64] >> other % 64 & 1;
}

enum selection { NOT_SELECTED, SELECTED_BY_SEARCH, SELECTED_GREEDILY };

// This is a maximum-weight independent set. Each group of loops that conflicts join is searched exhaustively if it has
// up to SELECTION_MOST_EXHAUSTIVE, and otherwise taken greedily.
void select_in_graph(const struct loop_graph *graph, const struct conflicts *conflicts, enum selection *selections);

// Exact, for any size. Node 0 is the root, which is no loop, and each other comes after its parent.
void select_in_tree(size_t count, const uint32_t *parents, const double *benefits, bool *selected);
