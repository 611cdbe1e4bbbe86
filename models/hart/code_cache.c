#include "models/hart/code_cache.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"
#include "models/hart/core.h"

enum {
  MAX_INSTRUCTIONS = 64,
  MAX_BLOCK_BYTES = sizeof(struct block) + (MAX_INSTRUCTIONS + 1) * (sizeof(struct block_op) + sizeof(uint32_t)) + 8,
  ARENA_BYTES = 16 << 20,
};

void code_cache_init(struct code_cache *code) {
  code->arena = allocate(1, ARENA_BYTES);
  code_cache_forget_addresses(code);
}

void code_cache_destroy(struct code_cache *code) { free(code->arena); }

static bool is_full(const struct code_cache *code) { return code->used_bytes + MAX_BLOCK_BYTES > ARENA_BYTES; }

void code_cache_make_room(struct code_cache *code) {
  if (!is_full(code)) return;
  code->used_bytes = 0;
  memset((void *)code->buckets, 0, sizeof code->buckets);
  code_cache_forget_addresses(code);
}

static bool suits_fast_loop(const struct isa_instruction *instruction) {
  switch (isa_info[instruction->opcode].kind) {
  case CLASS_ILLEGAL:
  case CLASS_ATOMIC:
  case CLASS_CSR:
  case CLASS_SYSTEM: return false;
  case CLASS_FENCE: return instruction->opcode == OP_FENCE;
  case CLASS_JUMP: return instruction->opcode == OP_JALR || instruction->immediate != 0;
  default: return true;
  }
}

static void describe(struct block_op *op, const struct isa_instruction *instruction) {
  const struct isa_info *info = &isa_info[instruction->opcode];
  struct operands operands = operands_of(instruction);
  op->opcode = instruction->opcode;
  op->rd = operands.rd;
  op->rs1 = operands.rs1;
  op->rs2 = operands.rs2;
  op->immediate = instruction->immediate;
  if (info->kind == CLASS_BRANCH || op->opcode == OP_JAL || op->opcode == OP_AUIPC) {
    // An auipc's immediate is a multiple of the page size, so this cannot overflow.
    op->immediate += op->offset;
  } else if (info->rounds) {
    op->rs3 = operands.rs3;
    // The fast loop runs floating-point code only while frm says nearest.
    op->rounding = instruction->rounding == ROUND_DYNAMIC ? ROUND_NEAREST_EVEN : instruction->rounding;
  }
}

static uint16_t paired_opcode(uint16_t first_opcode, uint16_t second_opcode) {
#define PAIR_CASE(second, first, work) \
  case OP_##first *ISA_OPCODE_COUNT + OP_##second: return OP_##first##_##second;
  switch (first_opcode * ISA_OPCODE_COUNT + second_opcode) {
    BLOCK_PAIRS(PAIR_CASE)
  default: return first_opcode;
  }
}

enum isa_opcode block_op_instruction(const struct block_op *op) {
#define PAIR_FIRST(second, first, work) OP_##first,
  static const uint8_t firsts[] = {BLOCK_PAIRS(PAIR_FIRST)};
  return op->opcode > OP_GO_ON ? firsts[op->opcode - OP_GO_ON - 1] : op->opcode;
}

static uint8_t *code_copy(struct block *block) { return (uint8_t *)&block->ops[block->op_count]; }

// Fills in the ops, and returns the offset at which the code that they stand for ends.
static unsigned decode_ops(struct block *block, const uint8_t *page, unsigned offset) {
  for (bool jumped = false;;) {
    struct block_op *op = &block->ops[block->op_count];
    *op = (struct block_op){.opcode = OP_GO_ON, .position = (uint8_t)block->op_count++, .offset = (uint16_t)offset};
    op->immediate = op->offset;
    if (jumped || op->position == MAX_INSTRUCTIONS || offset == HART_PAGE_BYTES) return offset;

    uint32_t bits = 0;
    unsigned length = isa_length(page[offset]);
    op->opcode = OP_STEP;
    if (offset + length > HART_PAGE_BYTES) return HART_PAGE_BYTES;
    memcpy(&bits, page + offset, length);
    offset += length;
    struct isa_instruction instruction = isa_decode(bits, ISA_HOST_EXTENSIONS);
    if (!suits_fast_loop(&instruction)) return offset;
    describe(op, &instruction);
    if (op->position) op[-1].opcode = paired_opcode(op[-1].opcode, op->opcode);
    jumped = isa_info[instruction.opcode].kind == CLASS_JUMP;
  }
}

static struct block *decode_block(struct code_cache *code, struct location start) {
  struct block *block = (struct block *)(code->arena + code->used_bytes);
  *block = (struct block){.physical_address = start.physical_address, .checked_epoch = code->epoch};
  unsigned offset = start.physical_address & PAGE_OFFSET_MASK;
  block->code_bytes = decode_ops(block, start.memory - offset, offset) - offset;
  memcpy(code_copy(block), start.memory, block->code_bytes);
  code->used_bytes = round_up((size_t)(code_copy(block) - code->arena) + block->code_bytes, 8);
  return block;
}

static bool is_current(const struct code_cache *code, struct block *block, const uint8_t *memory) {
  if (block->checked_epoch == code->epoch) return true;
  if (memcmp(code_copy(block), memory, block->code_bytes) != 0) return false;
  // The blocks that it leads to are yet to be checked.
  for (uint32_t index = 0; index < block->op_count; index++) block->ops[index].link = 0;
  block->checked_epoch = code->epoch;
  return true;
}

struct block *code_cache_find(struct hart *hart, uint64_t pc) {
  struct code_cache *code = &hart->code;
  struct location start;
  if (!mmu_locate(hart, ACCESS_FETCH, pc, &start) || !start.memory) return NULL;

  struct block **place = &code->buckets[start.physical_address / 2 % CODE_BUCKETS];
  while (*place && (*place)->physical_address != start.physical_address) place = &(*place)->next;
  if (!*place || !is_current(code, *place, start.memory)) {
    if (is_full(code)) return NULL;
    struct block *block = decode_block(code, start);
    block->next = *place ? (*place)->next : NULL;
    *place = block;
  }
  *code_shortcut(code, pc) = (struct code_shortcut){pc, code_context(code, hart->state.privilege), *place};
  return *place;
}
