#include "models/sm/fusion.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/isa/flow.h"

// Bounds what a guest that jumps about at random can cost.
enum { MAX_PLANNED_INSTRUCTIONS = 1 << 19 };

struct step {
  uint8_t fusion;  // enum fusion
  uint8_t wide_parts;
  bool has_absorbed;
};

struct fusion_plan {
  struct fusion_plan *next;
  struct flow flow;
  struct step *steps;  // one for each node
};

// What an instruction does, as far as pairing cares.
enum family {
  FAMILY_OTHER = 0,
  FAMILY_ADD = 1 << 0,
  FAMILY_ADD_IMMEDIATE = 1 << 1,
  FAMILY_SCALED_ADD = 1 << 2,
  FAMILY_MULTIPLY = 1 << 3,
  FAMILY_SHIFT_LEFT = 1 << 4,
  FAMILY_LOGIC = 1 << 5,
  FAMILY_COMPARE = 1 << 6,
  FAMILY_TEST_ZERO = 1 << 7,
  FAMILY_DIFFERENCE = 1 << 8,
  FAMILY_HALF_SELECT = 1 << 9,
  FAMILY_ADDRESS = 1 << 10,  // an access, through its base
};

static unsigned family_of(const struct isa_instruction *instruction) {
  // clang-format off
  switch (instruction->opcode) {
  case OP_ADD: case OP_ADDW: case OP_ADD_UW: return FAMILY_ADD;
  case OP_SUB: case OP_SUBW: return FAMILY_ADD | FAMILY_DIFFERENCE;
  case OP_ADDI: case OP_ADDIW: return FAMILY_ADD | FAMILY_ADD_IMMEDIATE | FAMILY_DIFFERENCE;
  case OP_SH1ADD: case OP_SH2ADD: case OP_SH3ADD:
  case OP_SH1ADD_UW: case OP_SH2ADD_UW: case OP_SH3ADD_UW: return FAMILY_SCALED_ADD;
  case OP_MUL: case OP_MULW: return FAMILY_MULTIPLY;
  case OP_SLLI: case OP_SLLIW: case OP_SLLI_UW: return FAMILY_SHIFT_LEFT;
  case OP_AND: case OP_OR: case OP_ANDN: case OP_ORN: case OP_XNOR: case OP_ANDI: case OP_ORI: return FAMILY_LOGIC;
  case OP_XOR: case OP_XORI: return FAMILY_LOGIC | FAMILY_DIFFERENCE;
  case OP_SLTIU: return FAMILY_COMPARE | (instruction->immediate == 1 ? FAMILY_TEST_ZERO : 0);
  case OP_SLTU: return FAMILY_COMPARE | (instruction->rs1 ? 0 : FAMILY_TEST_ZERO);
  case OP_SLT: case OP_SLTI: case OP_FEQ_S: case OP_FLT_S: case OP_FLE_S: return FAMILY_COMPARE;
  case OP_CZERO_EQZ: case OP_CZERO_NEZ: return FAMILY_HALF_SELECT;
  default: return isa_info[instruction->opcode].access_bytes ? FAMILY_ADDRESS : FAMILY_OTHER;
  }
  // clang-format on
}

// The pairs that are one instruction of Volta's, which each comment names.
static const struct pair {
  unsigned first, second;
  bool repeats;  // the first may be a part of several seconds
} PAIRS[] = {
    {FAMILY_ADD_IMMEDIATE, FAMILY_ADDRESS, true},  // an access with a 24-bit offset
    {FAMILY_MULTIPLY, FAMILY_ADD, true},           // IMAD
    {FAMILY_SHIFT_LEFT, FAMILY_ADD, true},         // LEA
    {FAMILY_ADD, FAMILY_ADD, false},               // IADD3
    {FAMILY_LOGIC, FAMILY_LOGIC, false},           // LOP3
    {FAMILY_COMPARE, FAMILY_LOGIC, false},         // ISETP and FSETP, which also combine with a predicate
    {FAMILY_DIFFERENCE, FAMILY_TEST_ZERO, false},  // ISETP.EQ
};

static unsigned family_of_use(const struct flow *flow, int32_t use) {
  const struct flow_node *user = flow_user(flow, use);
  unsigned family = flow_is_copy(&user->instruction) ? FAMILY_OTHER : family_of(&user->instruction);
  return use % FLOW_SOURCES ? family & ~(unsigned)FAMILY_ADDRESS : family;
}

// Whether the result is used, and only by instructions of a family.
static bool only_feeds(const struct flow *flow, const struct flow_node *node, unsigned family) {
  for (int32_t use = node->first_use; use != FLOW_NOWHERE; use = flow_next_use(flow, use)) {
    if (!(family_of_use(flow, use) & family)) return false;
  }
  return node->first_use != FLOW_NOWHERE && !node->escapes;
}

static bool try_pair(struct fusion_plan *plan, const struct flow_node *node, const struct pair *pair) {
  const struct flow *flow = &plan->flow;
  if (!only_feeds(flow, node, pair->second)) return false;
  if (!pair->repeats && flow_next_use(flow, node->first_use) != FLOW_NOWHERE) return false;
  for (int32_t use = node->first_use; use != FLOW_NOWHERE; use = flow_next_use(flow, use)) {
    const struct step *user = &plan->steps[use / FLOW_SOURCES];
    if (user->has_absorbed || flow_user(flow, use)->block != node->block) return false;
  }
  for (int32_t use = node->first_use; use != FLOW_NOWHERE; use = flow_next_use(flow, use)) {
    plan->steps[use / FLOW_SOURCES].has_absorbed = true;
  }
  return true;
}

// A select is two halves and the instruction that merges them: SEL.
static bool try_select(struct fusion_plan *plan, const struct flow_node *node) {
  const struct flow *flow = &plan->flow;
  if (!only_feeds(flow, node, FAMILY_LOGIC | FAMILY_ADD)) return false;
  if (flow_next_use(flow, node->first_use) != FLOW_NOWHERE) return false;
  return plan->steps[node->first_use / FLOW_SOURCES].has_absorbed = true;
}

static bool becomes_part_of_its_users(struct fusion_plan *plan, const struct flow_node *node) {
  unsigned family = family_of(&node->instruction);
  if (plan->steps[node - plan->flow.nodes].has_absorbed) return false;
  if (family == FAMILY_HALF_SELECT) return try_select(plan, node);
  for (const struct pair *pair = PAIRS; pair != PAIRS + sizeof PAIRS / sizeof *PAIRS; pair++) {
    if (family & pair->first && try_pair(plan, node, pair)) return true;
  }
  return false;
}

// NVIDIA's operands can be negated, made absolute, or be either half of a pair of registers.
static bool is_operand_modifier(const struct isa_instruction *instruction) {
  switch (instruction->opcode) {
  case OP_FSGNJN_S:
  case OP_FSGNJX_S:
  case OP_FSGNJN_D:
  case OP_FSGNJX_D: return instruction->rs1 == instruction->rs2;
  case OP_SLLI:
  case OP_SRLI:
  case OP_SRAI: return instruction->immediate == 32;
  default: return false;
  }
}

// A shared array's address is such a literal, and NVIDIA's accesses take it as their offset.
static bool adds_literal_to_address(const struct flow *flow, const struct flow_node *node) {
  return (node->instruction.opcode == OP_ADD || node->instruction.opcode == OP_ADD_UW) &&
         (flow_source_value(flow, node, 0) == FLOW_LITERAL || flow_source_value(flow, node, 1) == FLOW_LITERAL) &&
         only_feeds(flow, node, FAMILY_ADDRESS);
}

static bool continues(const struct flow_node *first, const struct flow_node *part) {
  const struct isa_info *lead = &isa_info[first->instruction.opcode], *info = &isa_info[part->instruction.opcode];
  return !part->is_target && info->extension != ISA_GPU && info->kind == lead->kind &&
         info->access_bytes == lead->access_bytes && part->instruction.rs1 == first->instruction.rs1 &&
         part->source[0] == first->source[0] &&
         part->instruction.immediate == first->instruction.immediate + (part - first) * lead->access_bytes;
}

static void plan_wide_access(struct fusion_plan *plan, int32_t index) {
  const struct flow_node *first = &plan->flow.nodes[index];
  int32_t most = KERNEL_WIDE_ACCESS_BYTES / isa_info[first->instruction.opcode].access_bytes, elements = 1;
  while (elements < most && index + elements < plan->flow.count && continues(first, first + elements)) elements++;
  if (elements == 3) elements = 2;
  if (elements == 1) return;
  plan->steps[index] = (struct step){.fusion = FUSION_WIDE, .wide_parts = (uint8_t)(elements - 1)};
  for (int32_t part = 1; part < elements; part++) plan->steps[index + part].fusion = FUSION_WIDE_PART;
}

static enum fusion choose_fusion(struct fusion_plan *plan, const struct flow_node *node) {
  const struct flow *flow = &plan->flow;
  const struct isa_instruction *instruction = &node->instruction;
  if (flow_is_spill(flow, node)) return FUSION_UNTIMED;
  if (isa_info[instruction->opcode].access_bytes) {
    if (node->value == FLOW_VARIES) return FUSION_NONE;
    return flow_is_constant_load(instruction) ? FUSION_JOINED : FUSION_UNTIMED;
  }
  // A constant that starts a variable off has to be moved there.
  if (node->value != FLOW_VARIES) return node->escapes ? FUSION_NONE : FUSION_JOINED;
  if (flow_is_copy(instruction) || is_operand_modifier(instruction) || adds_literal_to_address(flow, node) ||
      becomes_part_of_its_users(plan, node)) {
    return FUSION_JOINED;
  }
  return FUSION_NONE;
}

static bool only_forms_address(const struct flow *flow, const struct flow_node *node) {
  return node->is_reached && family_of(&node->instruction) & (FAMILY_ADD | FAMILY_SCALED_ADD | FAMILY_SHIFT_LEFT) &&
         only_feeds(flow, node, FAMILY_ADDRESS);
}

static bool fetch_for_flow(const void *kernel, uint64_t pc, uint32_t *bits) { return kernel_fetch(kernel, pc, bits); }

static struct fusion_plan *plan_function(struct kernel *kernel, uint64_t entry) {
  struct fusion_plan *plan = allocate(1, sizeof *plan);
  plan->flow = flow_create((struct flow_code){fetch_for_flow, kernel}, entry, entry == kernel->launch->entry);
  plan->steps = allocate((size_t)plan->flow.count, sizeof *plan->steps);
  for (int32_t index = 0; index < plan->flow.count; index++) {
    const struct flow_node *node = &plan->flow.nodes[index];
    if (!node->is_reached || plan->steps[index].fusion) continue;
    if (flow_starts_wide_access(&node->instruction)) {
      plan_wide_access(plan, index);
    } else {
      plan->steps[index].fusion = (uint8_t)choose_fusion(plan, node);
    }
  }
  plan->next = kernel->plans;
  return kernel->plans = plan;
}

// Of the register that an element of a wide access loads or stores.
static uint8_t data_row(struct kernel *kernel, const struct isa_instruction *part) {
  const struct isa_info *info = &isa_info[part->opcode];
  uint64_t bit = flow_register_bit(info->rd, part->rd) | flow_register_bit(info->rs2, part->rs2);
  return bit ? kernel_row_of(kernel, (unsigned)__builtin_ctzll(bit)) : (uint8_t)ROW_DISCARD;
}

void fusion_apply(struct kernel *kernel, struct operation *operation) {
  if (operation->kind == OPERATION_FAULT) return;
  const struct fusion_plan *plan = kernel->plans;
  int32_t index = 0, planned = 0;
  for (; plan && (index = flow_find(&plan->flow, operation->pc)) == FLOW_NOWHERE; plan = plan->next) {
    planned += plan->flow.count;
  }
  if (!plan) {
    if (planned > MAX_PLANNED_INSTRUCTIONS) return;
    plan = plan_function(kernel, operation->pc);
    index = 0;
  }

  const struct step *step = &plan->steps[index];
  operation->fusion = step->fusion;
  if (step->fusion >= FUSION_JOINED) operation->unit = UNIT_NONE;
  if (!step->fusion && only_forms_address(&plan->flow, &plan->flow.nodes[index])) operation->timing = TIMING_ADDRESS;
  if (step->fusion != FUSION_WIDE) return;
  operation->wide.parts = step->wide_parts;
  for (int32_t part = 0; part < step->wide_parts; part++) {
    operation->wide.row[part] = data_row(kernel, &plan->flow.nodes[index + 1 + part].instruction);
  }
}

void fusion_forget(struct kernel *kernel) {
  while (kernel->plans) {
    struct fusion_plan *plan = kernel->plans;
    kernel->plans = plan->next;
    flow_destroy(&plan->flow);
    free(plan->steps);
    free(plan);
  }
}
