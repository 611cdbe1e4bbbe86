#include "models/loops/flow_graph.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/arithmetic.h"

// How far back from a jump its table's load is looked for.
enum { TABLE_LOAD_DISTANCE = 8 };

static int compare_node(const void *key, const void *item) {
  uint64_t pc = *(const uint64_t *)key, other = ((const struct flow_node *)item)->pc;
  return (pc > other) - (pc < other);
}

// False if the function has no instruction there.
static bool add_edge(struct flow_graph *graph, uint32_t from, uint64_t pc) {
  struct flow_node *nodes = graph->nodes.items, *to = bsearch(&pc, nodes, graph->nodes.count, sizeof *to, compare_node);
  if (!to) return false;
  ARRAY_ADD(graph->edges, (struct flow_edge){from, (uint32_t)(to - nodes), nodes[from].first_out, to->first_in});
  nodes[from].first_out = to->first_in = (uint32_t)graph->edges.count - 1;
  return true;
}

// The nearest node before `index`, in order of address, that writes an integer register; or `index`.
static uint32_t find_writer(const struct flow_graph *graph, uint32_t index, unsigned number) {
  for (uint32_t earlier = index; earlier-- > 0;) {
    const struct isa_instruction *instruction = &graph->nodes.items[earlier].instruction;
    if (isa_info[instruction->opcode].rd == FILE_INTEGER && instruction->rd == number) return earlier;
  }
  return index;
}

// The address that a lui or auipc and then an addi have put in a register, or 0.
static uint64_t find_constant(const struct flow_graph *graph, uint32_t index, unsigned number) {
  uint32_t low_index = find_writer(graph, index, number);
  const struct isa_instruction *low = &graph->nodes.items[low_index].instruction;
  const struct flow_node *high = &graph->nodes.items[find_writer(graph, low_index, low->rs1)];
  enum isa_opcode opcode = high->instruction.opcode;
  if (low->opcode != OP_ADDI || (opcode != OP_LUI && opcode != OP_AUIPC)) return 0;
  return (opcode == OP_AUIPC ? high->pc : 0) + (uint64_t)high->instruction.immediate + (uint64_t)low->immediate;
}

// A switch adds an index to its table's address, loads a word from there, and jumps.
static uint64_t find_table(const struct flow_graph *graph, uint32_t jump) {
  for (uint32_t index = jump; index > 0 && jump - index < TABLE_LOAD_DISTANCE; index--) {
    const struct isa_instruction *load = &graph->nodes.items[index].instruction;
    if (load->opcode != OP_LW) continue;
    uint32_t sum_index = find_writer(graph, index, load->rs1);
    const struct isa_instruction *sum = &graph->nodes.items[sum_index].instruction;
    uint64_t table = sum->opcode == OP_ADD ? find_constant(graph, sum_index, sum->rs2) : 0;
    if (!table && sum->opcode == OP_ADD) table = find_constant(graph, sum_index, sum->rs1);
    if (table) return table;
  }
  return 0;
}

// Its words are addresses, or distances from the table, and it is taken to end where they leave the function.
static void add_table_edges(struct flow_graph *graph, const struct code *code, uint32_t jump) {
  uint64_t table = find_table(graph, jump);
  for (uint64_t address = table; table; address += sizeof(int32_t)) {
    int32_t word = 0;
    for (unsigned i = 0; i < sizeof word; i++) elf_read_byte(code->file, address + i, (uint8_t *)&word + i);
    if (!word || !(add_edge(graph, jump, (uint64_t)word) || add_edge(graph, jump, table + (uint64_t)word))) return;
  }
}

struct flow_graph flow_graph_build(const struct code *code, const struct function *function) {
  struct flow_graph graph = {0};
  const uint8_t *bytes = code->text.contents.bytes + (function->address - code->text.address);
  for (uint64_t offset = 0; offset < function->bytes; offset += isa_length(bytes[offset])) {
    uint32_t bits = 0;
    memcpy(&bits, bytes + offset, lesser(sizeof bits, function->bytes - offset));
    struct flow_node node = {function->address + offset, isa_decode(bits, ISA_HOST_EXTENSIONS), NO_EDGE, NO_EDGE};
    node.instruction.length = (uint8_t)isa_length(bits);
    ARRAY_ADD(graph.nodes, node);
  }
  for (uint32_t index = 0; index < graph.nodes.count; index++) {
    const struct flow_node *node = &graph.nodes.items[index];
    const struct isa_instruction *instruction = &node->instruction;
    bool leaves = is_jump(instruction) && !is_call(instruction);
    if (!leaves && instruction->opcode != OP_EBREAK && instruction->opcode != OP_ILLEGAL) {
      add_edge(&graph, index, node->pc + instruction->length);
    }
    if (isa_info[instruction->opcode].kind == CLASS_BRANCH || (leaves && instruction->opcode == OP_JAL)) {
      add_edge(&graph, index, node->pc + (uint64_t)instruction->immediate);
    } else if (leaves && !is_return(instruction)) {
      add_table_edges(&graph, code, index);
    }
  }
  return graph;
}

void flow_graph_destroy(struct flow_graph *graph) {
  free(graph->nodes.items);
  free(graph->edges.items);
}
