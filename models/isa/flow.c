#include "models/isa/flow.h"

#include <stdlib.h>

#include "models/common/allocate.h"

enum { RA = 1, SP = 2, A0 = 10, UNSEEN = -4 };
enum { FIRST_CAPACITY = 64, MAX_NODES = 1 << 16 };

// The lp64d convention.
static const uint64_t ARGUMENT_REGISTERS = 0x0003fc000003fc00, RESULT_REGISTERS = 0x00000c0000000c00;
static const uint64_t CALLER_SAVED = 0xf003fcfff003fce2;

// The node that made each register's value.
struct makers {
  int32_t of[FLOW_REGISTERS];
};

static uint64_t source_bit(const struct isa_instruction *instruction, unsigned operand) {
  const struct isa_info *info = &isa_info[instruction->opcode];
  return operand == 0   ? flow_register_bit(info->rs1, instruction->rs1)
         : operand == 1 ? flow_register_bit(info->rs2, instruction->rs2)
                        : flow_register_bit(info->rs3, instruction->rs3);
}

static bool has_target(const struct flow_node *node) {
  return isa_info[node->instruction.opcode].kind == CLASS_BRANCH ||
         (node->instruction.opcode == OP_JAL && !node->is_call);
}

static uint64_t target_pc(const struct flow_node *node) { return node->pc + (uint64_t)node->instruction.immediate; }

static struct flow_node describe(uint64_t pc, uint32_t bits, bool is_kernel) {
  struct flow_node node = {
      .pc = pc, .instruction = isa_decode(bits, ISA_SM_EXTENSIONS), .target = FLOW_NOWHERE, .first_use = FLOW_NOWHERE};
  const struct isa_instruction *instruction = &node.instruction;
  const struct isa_info *info = &isa_info[instruction->opcode];
  node.instruction.length = (uint8_t)isa_length(bits);
  node.is_call = info->kind == CLASS_JUMP && instruction->rd;
  node.falls_through =
      node.is_call || (info->kind != CLASS_JUMP && info->kind != CLASS_ILLEGAL && info->kind != CLASS_SYSTEM);
  node.writes = flow_register_bit(info->rd, instruction->rd);
  for (unsigned operand = 0; operand < FLOW_SOURCES; operand++) node.reads |= source_bit(instruction, operand);
  if (instruction->opcode == OP_AMOCAS_W || instruction->opcode == OP_AMOCAS_D) node.reads |= node.writes;
  if (node.is_call) {
    node.reads |= ARGUMENT_REGISTERS;
    node.writes |= CALLER_SAVED;
  } else if (instruction->opcode == OP_JALR) {
    node.reads |= instruction->rs1 != RA ? ~UINT64_C(1) : is_kernel ? 0 : RESULT_REGISTERS;
  }
  return node;
}

// The function ends at the first instruction that does not fall through and that no branch leads past.
static void read_nodes(struct flow *flow, struct flow_code code, uint64_t pc) {
  uint64_t furthest_target = 0;
  int32_t capacity = 0;
  for (uint32_t bits = 0; flow->count < MAX_NODES && code.fetch(code.context, pc, &bits);) {
    if (flow->count == capacity) {
      capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
      flow->nodes = reallocate(flow->nodes, (size_t)capacity, sizeof *flow->nodes);
    }
    struct flow_node *node = &flow->nodes[flow->count++];
    *node = describe(pc, bits, flow->is_kernel);
    if (has_target(node) && target_pc(node) > furthest_target) furthest_target = target_pc(node);
    pc += node->instruction.length;
    if (!node->falls_through && pc > furthest_target) break;
  }
  if (flow->count) flow->nodes[flow->count - 1].falls_through = false;
}

int32_t flow_find(const struct flow *flow, uint64_t pc) {
  int32_t low = 0, high = flow->count;
  while (low < high) {
    int32_t middle = (low + high) / 2;
    if (flow->nodes[middle].pc < pc) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < flow->count && flow->nodes[low].pc == pc ? low : FLOW_NOWHERE;
}

// Returns how many blocks there are.
static int32_t find_blocks(struct flow *flow) {
  flow->nodes[0].is_target = true;
  for (struct flow_node *node = flow->nodes; node != flow->nodes + flow->count; node++) {
    if (has_target(node)) node->target = flow_find(flow, target_pc(node));
    if (node->target != FLOW_NOWHERE) flow->nodes[node->target].is_target = true;
  }
  int32_t blocks = 0;
  for (struct flow_node *node = flow->nodes; node != flow->nodes + flow->count; node++) {
    blocks += node->is_target;
    node->block = blocks - 1;
  }
  return blocks;
}

static uint64_t live_before(const struct flow_node *node) { return node->reads | (node->live_after & ~node->writes); }

static void find_live_registers(struct flow *flow) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int32_t index = flow->count - 1; index >= 0; index--) {
      struct flow_node *node = &flow->nodes[index];
      uint64_t live = node->falls_through ? live_before(node + 1) : 0;
      if (node->target != FLOW_NOWHERE) live |= live_before(&flow->nodes[node->target]);
      changed |= live != node->live_after;
      node->live_after = live;
    }
  }
}

static void mark_escaping(struct flow *flow, int32_t maker) {
  if (maker >= 0) flow->nodes[maker].escapes = true;
}

// Takes one more way into a block. Returns whether that changes what is known there.
static bool join(struct flow *flow, struct makers *at_blocks, int32_t target, const struct makers *arriving) {
  struct flow_node *node = &flow->nodes[target];
  struct makers *known = &at_blocks[node->block];
  bool changed = !node->is_reached;
  node->is_reached = true;
  for (uint64_t live = live_before(node); live; live &= live - 1) {
    int32_t *maker = &known->of[__builtin_ctzll(live)], other = arriving->of[__builtin_ctzll(live)];
    if (*maker == other) continue;
    changed |= *maker != FLOW_SEVERAL;
    if (*maker != UNSEEN) {
      mark_escaping(flow, *maker);
      mark_escaping(flow, other);
    }
    *maker = *maker == UNSEEN ? other : FLOW_SEVERAL;
  }
  return changed;
}

static void pass_node(struct flow *flow, int32_t index, struct makers *makers) {
  struct flow_node *node = &flow->nodes[index];
  uint64_t unnamed = node->reads;
  for (unsigned operand = 0; operand < FLOW_SOURCES; operand++) {
    uint64_t bit = source_bit(&node->instruction, operand);
    node->source[operand] = bit ? makers->of[__builtin_ctzll(bit)] : FLOW_NOWHERE;
    unnamed &= ~bit;
  }
  for (; unnamed; unnamed &= unnamed - 1) mark_escaping(flow, makers->of[__builtin_ctzll(unnamed)]);
  for (uint64_t written = node->writes; written; written &= written - 1) {
    makers->of[__builtin_ctzll(written)] = node->is_call ? FLOW_SEVERAL : index;
  }
}

static void find_sources(struct flow *flow, int32_t blocks) {
  struct makers *at_blocks = allocate((size_t)blocks, sizeof *at_blocks), makers;
  for (int32_t block = 0; block < blocks; block++) {
    for (unsigned number = 0; number < FLOW_REGISTERS; number++) {
      at_blocks[block].of[number] = block ? UNSEEN : FLOW_CALLER;
    }
  }
  flow->nodes[0].is_reached = true;
  for (bool changed = true; changed;) {
    changed = false;
    for (int32_t index = 0; index < flow->count; index++) {
      struct flow_node *node = &flow->nodes[index];
      if (!node->is_reached) continue;
      if (node->is_target) makers = at_blocks[node->block];
      pass_node(flow, index, &makers);
      // What changes ahead is seen later in this pass.
      if (node->target != FLOW_NOWHERE)
        changed |= join(flow, at_blocks, node->target, &makers) && node->target <= index;
      if (node->falls_through && node[1].is_target) join(flow, at_blocks, index + 1, &makers);
      if (node->falls_through) node[1].is_reached = true;
    }
  }
  free(at_blocks);
}

enum flow_value flow_source_value(const struct flow *flow, const struct flow_node *node, unsigned operand) {
  int32_t source = node->source[operand];
  if (source >= 0) return flow->nodes[source].value;
  if (source == FLOW_NOWHERE) return FLOW_LITERAL;
  bool is_a0 = source_bit(&node->instruction, operand) == UINT64_C(1) << A0;
  return source == FLOW_CALLER && flow->is_kernel && is_a0 ? FLOW_ARGUMENT_POINTER : FLOW_VARIES;
}

bool flow_is_copy(const struct isa_instruction *instruction) {
  switch (instruction->opcode) {
  case OP_ADDI:
  case OP_ADDIW: return instruction->immediate == 0;
  case OP_ADD: return !instruction->rs1 || !instruction->rs2;
  case OP_ADD_UW: return !instruction->rs2;
  case OP_FSGNJ_S:
  case OP_FSGNJ_D: return instruction->rs1 == instruction->rs2;
  case OP_FMV_X_W:
  case OP_FMV_W_X:
  case OP_FMV_X_D:
  case OP_FMV_D_X: return true;
  default: return false;
  }
}

// The linker puts the compiler's pools of literals before the code.
static bool reads_pool(const struct flow *flow, const struct flow_node *load) {
  const struct flow_node *base = load->source[0] >= 0 ? &flow->nodes[load->source[0]] : NULL;
  return base && base->instruction.opcode == OP_AUIPC &&
         (int64_t)base->instruction.immediate + load->instruction.immediate < 0;
}

static bool is_size_of_launch(int32_t csr) {
  return (csr >= KERNEL_CSR_BLOCK_SIZE_X && csr < KERNEL_CSR_LANE) || csr == KERNEL_CSR_WARP_SIZE;
}

static enum flow_value value_of(const struct flow *flow, const struct flow_node *node) {
  const struct isa_instruction *instruction = &node->instruction;
  enum flow_value first = flow_source_value(flow, node, 0), second = flow_source_value(flow, node, 1);
  if (flow_is_copy(instruction)) return node->source[0] == FLOW_NOWHERE ? second : first;
  switch (isa_info[instruction->opcode].kind) {
  case CLASS_INTEGER:
    if (instruction->opcode == OP_LUI && instruction->immediate == (int32_t)KERNEL_ARGUMENT_WINDOW) {
      return FLOW_ARGUMENT_POINTER;
    }
    if (instruction->opcode == OP_ADDI && first == FLOW_ARGUMENT_POINTER) return first;
    return first == FLOW_LITERAL && second == FLOW_LITERAL ? FLOW_LITERAL : FLOW_VARIES;
  case CLASS_LOAD:
    if (flow_is_constant_load(instruction)) return first == FLOW_LITERAL ? FLOW_LAUNCH_CONSTANT : FLOW_VARIES;
    return first == FLOW_ARGUMENT_POINTER || reads_pool(flow, node) ? FLOW_LAUNCH_CONSTANT : FLOW_VARIES;
  case CLASS_CSR: return is_size_of_launch(instruction->immediate) ? FLOW_LAUNCH_CONSTANT : FLOW_VARIES;
  default: return FLOW_VARIES;
  }
}

static bool keeps_frame_private(const struct flow_node *node) {
  const struct isa_instruction *instruction = &node->instruction;
  const struct isa_info *info = &isa_info[instruction->opcode];
  if (!((source_bit(instruction, 0) | source_bit(instruction, 1)) >> SP & 1)) return true;
  if (instruction->opcode == OP_ADDI) return instruction->rd == SP;
  return (info->kind == CLASS_LOAD || info->kind == CLASS_STORE) && !(source_bit(instruction, 1) >> SP & 1);
}

static void follow_values(struct flow *flow) {
  flow->frame_is_private = true;
  for (int32_t index = 0; index < flow->count; index++) {
    struct flow_node *node = &flow->nodes[index];
    if (!node->is_reached) continue;
    node->value = (uint8_t)value_of(flow, node);
    flow->frame_is_private &= keeps_frame_private(node);
    for (int32_t operand = 0; operand < FLOW_SOURCES; operand++) {
      if (node->source[operand] < 0) continue;
      struct flow_node *maker = &flow->nodes[node->source[operand]];
      node->next_use[operand] = maker->first_use;
      maker->first_use = index * FLOW_SOURCES + operand;
    }
  }
}

bool flow_is_spill(const struct flow *flow, const struct flow_node *node) {
  const struct isa_instruction *instruction = &node->instruction;
  return flow->is_kernel && flow->frame_is_private && isa_info[instruction->opcode].access_bytes &&
         instruction->rs1 == SP && instruction->immediate >= 0 && instruction->immediate < FLOW_MAX_SPILL_BYTES;
}

struct flow flow_create(struct flow_code code, uint64_t entry, bool is_kernel) {
  struct flow flow = {.is_kernel = is_kernel};
  read_nodes(&flow, code, entry);
  if (!flow.count) return flow;
  int32_t blocks = find_blocks(&flow);
  find_live_registers(&flow);
  find_sources(&flow, blocks);
  follow_values(&flow);
  return flow;
}

void flow_destroy(struct flow *flow) {
  free(flow->nodes);
  *flow = (struct flow){0};
}
