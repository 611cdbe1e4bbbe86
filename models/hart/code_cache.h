// Decoded code, for the fast loop. A block runs straight on through untaken branches, and never leaves its page.
// Blocks are found by physical address, so they outlive changes to the page tables.
#pragma once

#include "models/hart/hart.h"
#include "models/isa/isa.h"

// The jump from one handler to the next costs more than most instructions do, so common neighbours share one.
// clang-format off
#define BLOCK_PAIR_SECONDS(X, ...) \
  X(ADDI, __VA_ARGS__) X(ADD, __VA_ARGS__) X(ADDIW, __VA_ARGS__) X(ADDW, __VA_ARGS__) X(SLLI, __VA_ARGS__) \
  X(SRLI, __VA_ARGS__) X(ANDI, __VA_ARGS__) X(LD, __VA_ARGS__) X(LW, __VA_ARGS__) X(LBU, __VA_ARGS__) \
  X(SD, __VA_ARGS__) X(SW, __VA_ARGS__) X(SB, __VA_ARGS__) X(FLW, __VA_ARGS__) X(FSW, __VA_ARGS__) \
  X(BEQ, __VA_ARGS__) X(BNE, __VA_ARGS__) X(BLT, __VA_ARGS__) X(BGE, __VA_ARGS__) X(BLTU, __VA_ARGS__) \
  X(BGEU, __VA_ARGS__)

// X(second, first, the first's kind of work)
#define BLOCK_PAIRS(X) \
  BLOCK_PAIR_SECONDS(X, ADDI, IMMEDIATE) BLOCK_PAIR_SECONDS(X, ADDIW, IMMEDIATE) \
  BLOCK_PAIR_SECONDS(X, SLLI, IMMEDIATE) \
  BLOCK_PAIR_SECONDS(X, SRLI, IMMEDIATE) BLOCK_PAIR_SECONDS(X, ANDI, IMMEDIATE) BLOCK_PAIR_SECONDS(X, ADD, REGISTER) \
  BLOCK_PAIR_SECONDS(X, ADDW, REGISTER) BLOCK_PAIR_SECONDS(X, LD, LOAD) BLOCK_PAIR_SECONDS(X, LW, LOAD) \
  BLOCK_PAIR_SECONDS(X, LBU, LOAD) BLOCK_PAIR_SECONDS(X, SD, STORE) BLOCK_PAIR_SECONDS(X, SW, STORE) \
  BLOCK_PAIR_SECONDS(X, SB, STORE)
// clang-format on

// Beside the ISA's opcodes. The first two end a block, and stand for no instruction.
#define BLOCK_PAIR_OPCODE(second, first, work) OP_##first##_##second,
enum {
  OP_STEP = OP_ILLEGAL,         // the instruction here is one for step_instruction()
  OP_GO_ON = ISA_OPCODE_COUNT,  // the code goes on here, in another block
  BLOCK_PAIRS(BLOCK_PAIR_OPCODE) BLOCK_OPCODE_COUNT,
};

struct block_op {
  uint16_t opcode;
  uint8_t rd, rs1, rs2;  // as in struct operands
  uint8_t position;      // how many instructions come before it in the block
  uint16_t offset;       // of the instruction, in its page; the next op's gives its length
  union {
    int32_t immediate;  // for a branch, jal or auipc, it counts from the start of the page
    struct {
      uint8_t rs3, rounding;
    };
  };
  int32_t link;  // bytes from here to the op that a jump within the page leads to; 0 until that is known
};

// The opcode of the op's own instruction, even if it begins a pair.
enum isa_opcode block_op_instruction(const struct block_op *op);

struct block {
  struct block *next;  // in its bucket
  uint64_t physical_address;
  uint64_t checked_epoch;  // when it was last known to match memory
  uint32_t op_count, code_bytes;
  struct block_op ops[];  // then a copy of the code
};

enum { CODE_BUCKETS = 4096, CODE_SHORTCUTS = 1024 };

// From a virtual address straight to its block.
struct code_shortcut {
  uint64_t pc;
  uint64_t context;  // 0 while empty
  struct block *block;
};

struct code_cache {
  uint8_t *arena;
  size_t used_bytes;
  uint64_t epoch;       // of code in memory
  uint64_t generation;  // of the shortcuts
  struct code_shortcut shortcuts[CODE_SHORTCUTS];
  struct block *buckets[CODE_BUCKETS];
};

void code_cache_init(struct code_cache *code);
void code_cache_destroy(struct code_cache *code);
// Empties the cache if it is full. No block may be in use.
void code_cache_make_room(struct code_cache *code);

// Virtual addresses may have changed their meaning.
static inline void code_cache_forget_addresses(struct code_cache *code) { code->generation += PRIVILEGE_COUNT; }

// Code may have changed. Each block is compared with memory before it runs again, which is cheaper than decoding it.
static inline void code_cache_suspect_all(struct code_cache *code) {
  code->epoch++;
  code_cache_forget_addresses(code);
}

static inline uint64_t code_context(const struct code_cache *code, enum hart_privilege privilege) {
  return code->generation + privilege;
}

static inline struct code_shortcut *code_shortcut(struct code_cache *code, uint64_t pc) {
  return &code->shortcuts[pc / 2 % CODE_SHORTCUTS];
}

// Finds or decodes the block that starts at a PC, and leaves a shortcut to it. Returns NULL if the fetch would fault,
// the page is not direct, or the cache is full.
struct block *code_cache_find(struct hart *hart, uint64_t pc);
