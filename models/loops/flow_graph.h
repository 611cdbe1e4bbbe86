// A function's instructions, and the ways from each to the next. A call falls through.
#pragma once

#include "models/isa/isa.h"
#include "models/loops/code.h"

#define NO_EDGE UINT32_MAX

struct flow_edge {
  uint32_t from, to;
  uint32_t next_out, next_in;  // of the same nodes
};

struct flow_node {
  uint64_t pc;
  struct isa_instruction instruction;
  uint32_t first_out, first_in;
};

struct flow_graph {
  ARRAY(struct flow_node) nodes;  // by address
  ARRAY(struct flow_edge) edges;
};

struct flow_graph flow_graph_build(const struct code *code, const struct function *function);
void flow_graph_destroy(struct flow_graph *graph);

enum { REGISTER_RA = 1, REGISTER_SP = 2, REGISTER_TP = 4 };

static inline bool is_jump(const struct isa_instruction *instruction) {
  return instruction->opcode == OP_JAL || instruction->opcode == OP_JALR;
}
static inline bool is_call(const struct isa_instruction *instruction) {
  return is_jump(instruction) && instruction->rd;
}
static inline bool is_return(const struct isa_instruction *instruction) {
  return instruction->opcode == OP_JALR && !instruction->rd && instruction->rs1 == REGISTER_RA;
}
