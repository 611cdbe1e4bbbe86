// How values flow through one function of GPU code: which instruction made each operand, which registers are live,
// and which values are the same throughout a launch. The SM plans fusion by it, and the device linker counts registers.
//
// Only direct branches are followed. Nothing that a program computes may depend on these facts, since a jump through
// a register can make them untrue.
#pragma once

#include "models/isa/isa.h"
#include "models/registers/kernel_abi.h"

// Registers go by one number, the integer ones first, and a set of them is a mask.
enum { FLOW_FIRST_FLOAT = 32, FLOW_REGISTERS = 64, FLOW_SOURCES = 3 };
// A thread of NVIDIA's has at most 255 words of registers, and spills the rest itself.
enum { FLOW_MAX_SPILL_BYTES = 1024 };

// In place of the index of a node.
enum {
  FLOW_NOWHERE = -1,  // no operand, x0, or no such instruction in the function
  FLOW_SEVERAL = -2,  // more than one instruction may have made the value
  FLOW_CALLER = -3,
};

// What NVIDIA's instructions take as an immediate or from a constant bank, and so keep in no register.
enum flow_value {
  FLOW_VARIES,
  FLOW_LITERAL,           // known when the program is linked
  FLOW_ARGUMENT_POINTER,  // a literal in the argument window
  FLOW_LAUNCH_CONSTANT,   // an argument, a size of the launch, or a constant read from a literal address
};

struct flow_node {
  uint64_t pc;
  struct isa_instruction instruction;
  uint64_t reads, writes;        // a call and a return count all that the calling convention allows
  uint64_t live_after;           // registers whose values may yet be read
  int32_t source[FLOW_SOURCES];  // the nodes that made rs1, rs2 and rs3
  int32_t target;                // of a branch or a jump that is no call
  int32_t block;                 // nodes with the same one run one after another
  int32_t first_use;             // see flow_next_use
  int32_t next_use[FLOW_SOURCES];
  uint8_t value;  // enum flow_value, of its result
  bool is_reached, is_target, falls_through, is_call;
  bool escapes;  // its result also has uses that are not listed: past a join, or in another function
};

struct flow {
  struct flow_node *nodes;  // in order of address
  int32_t count;
  bool is_kernel;
  // The stack pointer is only ever the base of an access, so the frame holds nothing but spilled registers.
  bool frame_is_private;
};

struct flow_code {
  bool (*fetch)(const void *context, uint64_t pc, uint32_t *bits);  // false if there is no code there
  const void *context;
};

// Reads the function that starts at `entry`. It may have no node at all.
struct flow flow_create(struct flow_code code, uint64_t entry, bool is_kernel);
void flow_destroy(struct flow *flow);

// The index of the node at a PC, or FLOW_NOWHERE.
int32_t flow_find(const struct flow *flow, uint64_t pc);

// A use is a node's index times FLOW_SOURCES, plus the operand. The list ends with FLOW_NOWHERE.
static inline struct flow_node *flow_user(const struct flow *flow, int32_t use) {
  return &flow->nodes[use / FLOW_SOURCES];
}
static inline int32_t flow_next_use(const struct flow *flow, int32_t use) {
  return flow_user(flow, use)->next_use[use % FLOW_SOURCES];
}

// Of an operand, from 0 for rs1. One that the instruction lacks is a literal.
enum flow_value flow_source_value(const struct flow *flow, const struct flow_node *node, unsigned operand);

// Whether it copies rs1, changing at most the file or the upper half of the register.
bool flow_is_copy(const struct isa_instruction *instruction);

// Whether it saves or restores a value for which a kernel had no RISC-V register left, and NVIDIA's would have.
bool flow_is_spill(const struct flow *flow, const struct flow_node *node);

static inline uint64_t flow_register_bit(enum isa_register_file file, unsigned number) {
  return file == FILE_FLOAT ? UINT64_C(1) << (FLOW_FIRST_FLOAT + number) : file && number ? UINT64_C(1) << number : 0;
}

static inline bool flow_is_constant_load(const struct isa_instruction *instruction) {
  return (isa_info[instruction->opcode].match & 0x7f) == KERNEL_OPCODE_CONSTANT_LOAD;
}

static inline bool flow_starts_wide_access(const struct isa_instruction *instruction) {
  return (isa_info[instruction->opcode].match & 0x7f) == KERNEL_OPCODE_WIDE_ACCESS;
}
