// The loops of a compiled program, found in its machine code one function at a time, as each is first asked about.
#pragma once

#include "models/common/array.h"
#include "models/elf/elf.h"

struct function {
  const char *name;
  uint64_t address, bytes;
};

// Numbered from 1. Each iteration starts at the header.
struct loop {
  uint64_t header;
  uint64_t latch;   // the last instruction that leads back there
  uint32_t parent;  // in the same function, or 0
  const struct function *function;
  uint64_t written_registers;  // a bit for each integer register, then each float one
};

enum site_flag { SITE_IS_KNOWN = 1, SITE_IS_HEADER = 2, SITE_CALLS = 4, SITE_RETURNS = 8 };

// An instruction's place among the loops.
struct site {
  uint32_t loop;   // the innermost around it, or 0
  uint8_t length;  // 0 outside every function
  uint8_t flags;
};

struct code {
  struct elf_file file;  // for jump tables
  struct elf_section text;
  uint64_t entry;
  ARRAY(struct function) functions;  // by address
  ARRAY(struct loop) loops;
  struct site *sites;  // one for every two bytes of the text, and a blank one
};

// The file must outlive it. Functions are known by their symbols, so a stripped program has none.
void code_init(struct code *code, struct elf_file file);
// With no functions yet. Add them in order of address.
void code_init_empty(struct code *code, struct elf_section text, uint64_t entry);
void code_destroy(struct code *code);

void code_analyse_at(struct code *code, uint64_t pc);

static inline const struct site *code_site(struct code *code, uint64_t pc) {
  uint64_t offset = pc - code->text.address, bytes = code->text.contents.size;
  const struct site *site = &code->sites[offset < bytes ? offset / 2 : bytes / 2 + 1];
  if (!site->flags && offset < bytes) code_analyse_at(code, pc);
  return site;
}

// Whether `inner`, which may be 0, is the loop or lies within it.
static inline bool code_loop_holds(const struct code *code, uint32_t loop, uint32_t inner) {
  while (inner && inner != loop) inner = code->loops.items[inner].parent;
  return inner == loop;
}

// 0 if none starts there.
uint32_t code_loop_at(struct code *code, uint64_t header);

// What an iteration may yet write, from one of the loop's own instructions on.
struct products {
  uint64_t registers;
  uint64_t channels;  // of memory dependences
};

struct producer {
  uint64_t pc;  // of a store in the loop, or of a call that leads to one
  unsigned channel;
};

// Returns one for every two bytes of the loop's function. Release with free().
struct products *code_find_products(struct code *code, uint32_t loop, const struct producer *producers, size_t count);
