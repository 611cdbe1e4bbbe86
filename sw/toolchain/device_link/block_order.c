// Lays out a function for an SM that runs the lanes with the lowest PC first. Every block comes after those that lead
// to it, and what follows a loop comes after all of the loop. Lanes that part then wait for each other at the first
// block that their paths share.
//
// This is a weak topological order: the strongly connected components in topological order, and within each its head
// first and the rest ordered in the same way.
#include <stdlib.h>

#include "sw/toolchain/device_link/ir.h"
#include "sw/toolchain/device_link/program.h"

static const size_t UNVISITED = 0, PLACED = SIZE_MAX;

struct node {
  LLVMBasicBlockRef block;
  size_t number;  // in the depth-first search
};

struct search {
  LIST(struct node) nodes;  // by address
  struct node **stack;
  size_t depth, visits;
  LLVMBasicBlockRef entry;
};

static int compare_nodes(const void *left, const void *right) {
  uintptr_t x = (uintptr_t)((const struct node *)left)->block, y = (uintptr_t)((const struct node *)right)->block;
  return (x > y) - (x < y);
}

static struct node *node_of(const struct search *search, LLVMBasicBlockRef block) {
  return bsearch(&(struct node){.block = block}, search->nodes.items, search->nodes.count, sizeof(struct node),
                 compare_nodes);
}

static size_t visit(struct search *search, struct node *node);

// Returns the lowest number on the stack that they reach. Blocks are placed from the last to the first, so taking the
// successors backwards keeps `then` before `else`.
static size_t visit_successors(struct search *search, const struct node *node) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
  size_t lowest = PLACED;
  for (unsigned i = LLVMGetNumSuccessors(branch); i-- > 0;) {
    struct node *next = node_of(search, LLVMGetSuccessor(branch, i));
    size_t reached = next->number == UNVISITED ? visit(search, next) : next->number;
    if (reached < lowest) lowest = reached;
  }
  return lowest;
}

static size_t visit(struct search *search, struct node *node) {
  search->stack[search->depth++] = node;
  node->number = ++search->visits;
  size_t lowest = visit_successors(search, node);
  if (lowest < node->number) return lowest;

  // The node heads a component, and all that follows the component is placed. Without the head, the rest falls apart.
  while (search->stack[--search->depth] != node) search->stack[search->depth]->number = UNVISITED;
  node->number = PLACED;
  visit_successors(search, node);
  if (node->block != search->entry) LLVMMoveBasicBlockAfter(node->block, search->entry);
  return PLACED;
}

void order_blocks(LLVMValueRef function) {
  struct search search = {.entry = LLVMGetFirstBasicBlock(function)};
  if (!search.entry) return;
  for (LLVMBasicBlockRef block = search.entry; block; block = LLVMGetNextBasicBlock(block)) {
    LIST_APPEND(search.nodes, (struct node){block, UNVISITED});
  }
  qsort(search.nodes.items, search.nodes.count, sizeof(struct node), compare_nodes);
  search.stack = allocate(search.nodes.count, sizeof(struct node *));
  visit(&search, node_of(&search, search.entry));
  free(search.stack);
  free(search.nodes.items);
}
