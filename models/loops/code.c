#include "models/loops/code.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/arithmetic.h"
#include "models/hart/operands.h"
#include "models/loops/flow_graph.h"

// ra, t0 to t6 and a0 to a7, then ft0 to ft11 and fa0 to fa7.
#define CALLER_SAVED_REGISTERS UINT64_C(0xf003fcfff003fce2)

void code_init_empty(struct code *code, struct elf_section text, uint64_t entry) {
  *code =
      (struct code){.text = text, .entry = entry, .sites = allocate(text.contents.size / 2 + 2, sizeof *code->sites)};
  ARRAY_ADD(code->loops, (struct loop){0});
}

static void add_function(void *context, const char *name, uint64_t address, uint64_t bytes) {
  struct code *code = context;
  uint64_t offset = address - code->text.address, size = code->text.contents.size;
  if (offset < size && bytes <= size - offset && offset % 2 == 0) {
    ARRAY_ADD(code->functions, (struct function){name, address, bytes});
  }
}

// Of aliases, the shortest name comes first.
static int compare_functions(const void *left_item, const void *right_item) {
  const struct function *left = left_item, *right = right_item;
  if (left->address != right->address) return left->address < right->address ? -1 : 1;
  size_t left_length = strlen(left->name), right_length = strlen(right->name);
  return left_length != right_length ? (left_length < right_length ? -1 : 1) : strcmp(left->name, right->name);
}

void code_init(struct code *code, struct elf_file file) {
  code_init_empty(code, elf_find_section(file, ".text"), 0);
  code->file = file;
  code->entry = elf_list_functions(file, add_function, code);
  struct function *functions = code->functions.items;
  if (!functions) return;
  qsort(functions, code->functions.count, sizeof *functions, compare_functions);
  size_t kept = 1;
  for (size_t i = 1; i < code->functions.count; i++) {
    if (functions[i].address >= functions[kept - 1].address + functions[kept - 1].bytes)
      functions[kept++] = functions[i];
  }
  code->functions.count = kept;
}

void code_destroy(struct code *code) {
  free(code->functions.items);
  free(code->loops.items);
  free(code->sites);
}

static struct site *site_at(const struct code *code, uint64_t pc) {
  return &code->sites[(pc - code->text.address) / 2];
}

static uint64_t registers_written_by(const struct isa_instruction *instruction) {
  unsigned rd = operands_of(instruction).rd;
  if (is_call(instruction) || instruction->opcode == OP_ECALL) return CALLER_SAVED_REGISTERS;
  return rd == HART_DISCARD ? 0 : UINT64_C(1) << rd;
}

// A depth-first search from the function's entry. The nodes below one are those numbered from its `first` to its
// `last`.
struct search {
  const struct flow_graph *graph;
  struct visit {
    uint32_t first, last;  // counted from 1; 0 if it cannot be reached
    uint32_t next_edge;
    uint32_t mark;  // the latest loop that it was found in
  } *visits;
  uint32_t *in_order, *stack;
  uint32_t reached;
};

static void search_depth_first(struct search *search) {
  const struct flow_graph *graph = search->graph;
  size_t depth = 0;
  for (uint32_t node = 0;;) {
    if (!search->visits[node].first) {
      search->in_order[search->reached++] = search->stack[depth++] = node;
      search->visits[node] = (struct visit){.first = search->reached, .next_edge = graph->nodes.items[node].first_out};
    }
    while (depth && search->visits[search->stack[depth - 1]].next_edge == NO_EDGE) {
      search->visits[search->stack[--depth]].last = search->reached;
    }
    if (!depth) return;
    struct visit *top = &search->visits[search->stack[depth - 1]];
    node = graph->edges.items[top->next_edge].to;
    top->next_edge = graph->edges.items[top->next_edge].next_out;
  }
}

static bool lies_below(const struct search *search, uint32_t node, uint32_t header) {
  const struct visit *visits = search->visits;
  return visits[node].first >= visits[header].first && visits[node].first <= visits[header].last;
}

static void add_to_loop(struct code *code, uint32_t loop, const struct flow_node *node) {
  struct loop *loops = code->loops.items;
  struct site *site = site_at(code, node->pc);
  loops[loop].written_registers |= registers_written_by(&node->instruction);
  if (!site->loop) site->loop = loop;
  uint32_t outermost = site->loop;
  while (loops[outermost].parent) outermost = loops[outermost].parent;
  if (outermost != loop) loops[outermost].parent = loop;
}

// A loop is its header and all that lies below that and leads back to it, so it may have other entries as well.
static void find_loop(struct code *code, const struct function *function, struct search *search, uint32_t header) {
  const struct flow_graph *graph = search->graph;
  uint32_t loop = (uint32_t)code->loops.count, depth = 0;
  for (uint32_t node = header;; node = search->stack[--depth]) {
    for (uint32_t edge = graph->nodes.items[node].first_in; edge != NO_EDGE; edge = graph->edges.items[edge].next_in) {
      uint32_t from = graph->edges.items[edge].from;
      if (!lies_below(search, from, header) || search->visits[from].mark == loop) continue;
      if (loop == code->loops.count) {
        ARRAY_ADD(code->loops, (struct loop){.header = graph->nodes.items[header].pc, .function = function});
        site_at(code, graph->nodes.items[header].pc)->flags |= SITE_IS_HEADER;
      }
      struct loop *found = &code->loops.items[loop];
      if (node == header) found->latch = greater(found->latch, graph->nodes.items[from].pc);
      search->visits[from].mark = loop;
      search->stack[depth++] = from;
      add_to_loop(code, loop, &graph->nodes.items[from]);
    }
    if (!depth) return;
  }
}

static void analyse_function(struct code *code, const struct function *function) {
  struct flow_graph graph = flow_graph_build(code, function);
  size_t count = graph.nodes.count;
  for (uint64_t offset = 0; offset < function->bytes; offset += 2) {
    site_at(code, function->address + offset)->flags = SITE_IS_KNOWN;
  }
  for (const struct flow_node *node = graph.nodes.items; node != graph.nodes.items + count; node++) {
    struct site *site = site_at(code, node->pc);
    site->length = node->instruction.length;
    site->flags |= is_call(&node->instruction) ? SITE_CALLS : is_return(&node->instruction) ? SITE_RETURNS : 0;
  }

  struct search search = {&graph, allocate(count, sizeof(struct visit)), allocate(count, sizeof(uint32_t)),
                          allocate(count, sizeof(uint32_t)), 0};
  search_depth_first(&search);
  // Inner loops have the later headers.
  for (uint32_t rank = search.reached; rank-- > 0;) find_loop(code, function, &search, search.in_order[rank]);
  free(search.visits);
  free(search.in_order);
  free(search.stack);
  flow_graph_destroy(&graph);
}

static int compare_with_function(const void *key, const void *item) {
  uint64_t pc = *(const uint64_t *)key;
  const struct function *function = item;
  return pc < function->address ? -1 : pc - function->address >= function->bytes;
}

void code_analyse_at(struct code *code, uint64_t pc) {
  const struct function *function = code->functions.count ? bsearch(&pc, code->functions.items, code->functions.count,
                                                                    sizeof *function, compare_with_function)
                                                          : NULL;
  if (function) analyse_function(code, function);
  site_at(code, pc)->flags |= SITE_IS_KNOWN;
}

uint32_t code_loop_at(struct code *code, uint64_t header) {
  const struct site *site = code_site(code, header);
  return site->flags & SITE_IS_HEADER && code->loops.items[site->loop].header == header ? site->loop : 0;
}

struct products *code_find_products(struct code *code, uint32_t loop, const struct producer *producers, size_t count) {
  const struct loop *described = &code->loops.items[loop];
  const struct function *function = described->function;
  struct flow_graph graph = flow_graph_build(code, function);
  struct products *products = allocate(function->bytes / 2 + 1, sizeof *products);
  for (size_t i = 0; i < count; i++) {
    uint64_t offset = producers[i].pc - function->address;
    if (offset < function->bytes) products[offset / 2].channels |= UINT64_C(1) << producers[i].channel;
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = graph.nodes.count; index-- > 0;) {
      const struct flow_node *node = &graph.nodes.items[index];
      if (!code_loop_holds(code, loop, site_at(code, node->pc)->loop)) continue;
      struct products *own = &products[(node->pc - function->address) / 2], before = *own;
      own->registers |= registers_written_by(&node->instruction);
      for (uint32_t edge = node->first_out; edge != NO_EDGE; edge = graph.edges.items[edge].next_out) {
        uint64_t pc = graph.nodes.items[graph.edges.items[edge].to].pc;
        if (pc == described->header) continue;
        own->registers |= products[(pc - function->address) / 2].registers;
        own->channels |= products[(pc - function->address) / 2].channels;
      }
      changed |= own->registers != before.registers || own->channels != before.channels;
    }
  }
  flow_graph_destroy(&graph);
  return products;
}
