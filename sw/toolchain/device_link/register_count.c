#include "sw/toolchain/device_link/register_count.h"

#include <stdlib.h>

#include "sw/toolchain/list.h"

enum { RA = 1, SP = 2, TP = 4, WORD_BYTES = 4, PAIR_BYTES = 8 };
// NVIDIA's compiler reads shared memory no further ahead than this, where that would cost it occupancy.
enum { MAX_PREFETCHED_WORDS = 8 };
// These are not data that a thread computes with.
static const uint64_t UNCOUNTED = 1 << RA | 1 << SP | 1 << TP;
static const uint64_t FLOAT_REGISTERS = UINT64_MAX << FLOW_FIRST_FLOAT;

// What registers may hold as an instruction starts.
struct contents {
  uint64_t varying;     // a constant takes no register
  uint64_t shared;      // an address in shared memory, which takes one word
  uint64_t prefetched;  // a value from there that nothing has used yet, within one block
  uint64_t wide;        // what will be used as a global address, a double or 64 bits of data, and takes two
};

static uint64_t with(uint64_t mask, uint64_t bits, bool set) { return set ? mask | bits : mask & ~bits; }

static bool spread_to(struct contents *next, struct contents after) {
  bool changes = after.varying & ~next->varying || after.shared & ~next->shared;
  next->varying |= after.varying;
  next->shared |= after.shared;
  return changes;
}

static struct contents contents_after(const struct flow_node *node, struct contents before) {
  const struct isa_instruction *instruction = &node->instruction;
  bool is_shared = instruction->opcode == OP_LUI
                       ? (uint64_t)(int64_t)instruction->immediate - KERNEL_SHARED_WINDOW < KERNEL_WINDOW_BYTES
                       : isa_info[instruction->opcode].kind == CLASS_INTEGER && node->reads & before.shared;
  bool varies = !node->is_call && (node->value == FLOW_VARIES || node->escapes);
  bool reads_shared = isa_info[instruction->opcode].kind == CLASS_LOAD && node->reads & before.shared;
  return (struct contents){.varying = with(before.varying, node->writes, varies),
                           .shared = with(before.shared, node->writes, is_shared),
                           .prefetched = with(before.prefetched & ~node->reads, node->writes, reads_shared)};
}

static void spread_forwards(const struct flow *flow, struct contents *contents) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int32_t index = 0; index < flow->count; index++) {
      const struct flow_node *node = &flow->nodes[index];
      struct contents after = contents_after(node, contents[index]);
      if (node->falls_through && !node[1].is_target) contents[index + 1].prefetched = after.prefetched;
      if (node->falls_through) spread_to(&contents[index + 1], after);
      if (node->target != FLOW_NOWHERE) changed |= spread_to(&contents[node->target], after);
    }
  }
}

static uint64_t wide_operands(const struct flow_node *node, uint64_t shared, bool result_is_wide) {
  const struct isa_instruction *instruction = &node->instruction;
  const struct isa_info *info = &isa_info[instruction->opcode];
  uint64_t first = flow_register_bit(info->rs1, instruction->rs1),
           second = flow_register_bit(info->rs2, instruction->rs2);
  if (info->access_bytes) {
    // A saved register goes to the stack whole, whatever it holds, and a constant's address is an offset.
    bool stores_pair = info->access_bytes == PAIR_BYTES && instruction->rs1 != SP;
    return (flow_is_constant_load(instruction) ? 0 : first & ~shared) | (stores_pair ? second : 0);
  }
  if (info->kind == CLASS_FLOAT64 || info->kind == CLASS_FLOAT64_DIVIDE) {
    return instruction->opcode == OP_FCVT_D_S ? 0 : node->reads & FLOAT_REGISTERS;
  }
  if (info->kind == CLASS_TENSOR) return instruction->opcode == OP_MMA_H ? first | second : node->reads;
  if (!result_is_wide) return 0;
  // clang-format off
  switch (instruction->opcode) {
  case OP_ADD: case OP_ADDI: case OP_OR: return first | second;
  case OP_SUB: case OP_CZERO_EQZ: case OP_CZERO_NEZ: return first;
  case OP_ADD_UW: case OP_SH1ADD: case OP_SH2ADD: case OP_SH3ADD:
  case OP_SH1ADD_UW: case OP_SH2ADD_UW: case OP_SH3ADD_UW: return second;
  default: return 0;
  }
  // clang-format on
}

static void spread_backwards(const struct flow *flow, struct contents *contents) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int32_t index = flow->count - 1; index >= 0; index--) {
      const struct flow_node *node = &flow->nodes[index];
      uint64_t after = (node->falls_through ? contents[index + 1].wide : 0) |
                       (node->target != FLOW_NOWHERE ? contents[node->target].wide : 0);
      uint64_t wide = (after & ~node->writes) | wide_operands(node, contents[index].shared, after & node->writes);
      changed |= wide != contents[index].wide;
      contents[index].wide = wide;
    }
  }
}

static uint32_t words_in(uint64_t registers, const struct contents *contents) {
  return (uint32_t)(__builtin_popcountll(registers) + __builtin_popcountll(registers & contents->wide));
}

static uint32_t words_of(uint64_t live, const struct contents *contents) {
  uint64_t counted = live & contents->varying & ~UNCOUNTED;
  uint32_t prefetched = words_in(counted & contents->prefetched, contents);
  return words_in(counted & ~contents->prefetched, contents) +
         (prefetched < MAX_PREFETCHED_WORDS ? prefetched : MAX_PREFETCHED_WORDS);
}

static uint32_t greater(uint32_t a, uint32_t b) { return a > b ? a : b; }

struct register_count count_registers(const struct flow *flow) {
  struct contents *contents = allocate((size_t)flow->count, sizeof *contents);
  spread_forwards(flow, contents);
  spread_backwards(flow, contents);
  struct register_count count = {0};
  uint64_t spill_slots[FLOW_MAX_SPILL_BYTES / WORD_BYTES / 64] = {0};
  for (int32_t index = 0; index < flow->count; index++) {
    const struct flow_node *node = &flow->nodes[index];
    uint64_t kept = node->live_after & ~node->writes;
    count.words = greater(count.words, words_of(kept | node->reads, &contents[index]));
    if (node->is_call) count.words_across_calls = greater(count.words_across_calls, words_of(kept, &contents[index]));
    if (flow_is_spill(flow, node)) {
      int32_t slot = node->instruction.immediate / WORD_BYTES;
      spill_slots[slot / 64] |= UINT64_C(1) << slot % 64;
    }
  }
  free(contents);
  for (size_t i = 0; i < sizeof spill_slots / sizeof *spill_slots; i++) {
    count.words += (uint32_t)__builtin_popcountll(spill_slots[i]);
    count.words_across_calls += (uint32_t)__builtin_popcountll(spill_slots[i]);
  }
  return count;
}
