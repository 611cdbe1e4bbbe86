// The set is a treap, in which each node also knows the longest range beneath it, so that a search for room can
// pass over whole subtrees.
#include "sw/driver/range_set.h"

struct range_node {
  struct range range;
  struct range_node *below, *above;
  uint64_t longest_bytes;
  uint64_t priority;
};

// A hash in place of a random number keeps runs repeatable.
static uint64_t priority_of(uint64_t address) {
  uint64_t hash = address * UINT64_C(0x9e3779b97f4a7c15);
  return (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static struct range_node *refreshed(struct range_node *node) {
  uint64_t longest = node->range.end - node->range.start;
  if (node->below) longest = larger(longest, node->below->longest_bytes);
  if (node->above) longest = larger(longest, node->above->longest_bytes);
  node->longest_bytes = longest;
  return node;
}

static struct range_node *joined(struct range_node *below, struct range_node *above) {
  if (!below || !above) return below ? below : above;
  if (below->priority > above->priority) {
    below->above = joined(below->above, above);
    return refreshed(below);
  }
  above->below = joined(below, above->below);
  return refreshed(above);
}

static void split(struct range_node *node, uint64_t address, struct range_node **below, struct range_node **above) {
  if (!node) {
    *below = *above = NULL;
  } else if (node->range.start < address) {
    split(node->above, address, &node->above, above);
    *below = refreshed(node);
  } else {
    split(node->below, address, below, &node->below);
    *above = refreshed(node);
  }
}

// Replaces the range that begins at `start` with one that keeps its place in the order. An empty one removes it.
static struct range_node *replaced(const struct range_set *set, struct range_node *node, uint64_t start,
                                   struct range range) {
  if (!node) return NULL;
  if (start < node->range.start) {
    node->below = replaced(set, node->below, start, range);
  } else if (start > node->range.start) {
    node->above = replaced(set, node->above, start, range);
  } else if (range.start < range.end) {
    node->range = range;
  } else {
    struct range_node *rest = joined(node->below, node->above);
    set->services->release(set->services->system, node, sizeof *node);
    return rest;
  }
  return refreshed(node);
}

static void replace(struct range_set *set, uint64_t start, struct range range) {
  set->root = replaced(set, set->root, start, range);
}

bool driver_ranges_insert(struct range_set *set, struct range range) {
  struct range_node *node = set->services->allocate(set->services->system, sizeof *node), *below, *above;
  if (!node) return false;
  node->range = range;
  node->priority = priority_of(range.start);
  split(set->root, range.start, &below, &above);
  set->root = joined(joined(below, refreshed(node)), above);
  return true;
}

void driver_ranges_remove(struct range_set *set, uint64_t start) { replace(set, start, (struct range){0, 0}); }

bool driver_ranges_give(struct range_set *set, struct range range) {
  const struct range *before = range.start ? driver_ranges_next(set, range.start - 1) : NULL;
  const struct range *after = driver_ranges_next(set, range.end);
  bool touches_before = before && before->end == range.start, touches_after = after && after->start == range.end;
  if (!touches_before && !touches_after) return driver_ranges_insert(set, range);

  struct range merged = {touches_before ? before->start : range.start, touches_after ? after->end : range.end};
  if (touches_before && touches_after) driver_ranges_remove(set, range.end);
  replace(set, touches_before ? merged.start : range.end, merged);
  return true;
}

bool driver_ranges_take(struct range_set *set, struct range range) {
  struct range whole = *driver_ranges_next(set, range.start);
  struct range before = {whole.start, range.start}, after = {range.end, whole.end};
  bool leaves_before = before.start < before.end;
  if (leaves_before && after.start < after.end && !driver_ranges_insert(set, after)) return false;
  replace(set, whole.start, leaves_before ? before : after);
  return true;
}

void driver_ranges_clear(struct range_set *set) {
  while (set->root) driver_ranges_remove(set, set->root->range.start);
}

const struct range *driver_ranges_next(const struct range_set *set, uint64_t address) {
  const struct range *next = NULL;
  for (const struct range_node *node = set->root; node;) {
    if (node->range.end > address) next = &node->range;
    node = node->range.end > address ? node->below : node->above;
  }
  return next;
}

static const struct range *first_fit(const struct range_node *node, uint64_t bytes, uint64_t alignment) {
  for (; node && node->longest_bytes >= bytes; node = node->above) {
    const struct range *lower = first_fit(node->below, bytes, alignment);
    if (lower) return lower;
    if (range_holds(node->range, round_up(node->range.start, alignment), bytes)) return &node->range;
  }
  return NULL;
}

const struct range *driver_ranges_first_fit(const struct range_set *set, uint64_t bytes, uint64_t alignment) {
  return first_fit(set->root, bytes, alignment);
}
