// The fast loop: a threaded interpreter of decoded blocks, built once for each mode from fast_loop.inc. It gives the
// same results and the same cycles as step.c, to which it leaves any instruction that is rare or might trap.
#include <string.h>

#include "models/hart/core.h"
#include "models/isa/float_operations.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// What the tables say of each instruction, under names that a handler can spell.
#define CONSTANTS(name, mnemonic, mask, match, format, extension, kind, bytes) \
  CLASS_OF_##name = CLASS_##kind, BYTES_OF_##name = (bytes),
enum { ISA_INSTRUCTIONS(CONSTANTS) };

#define COMPUTE_FUNCTION(name, expression) \
  static inline __attribute__((always_inline)) uint64_t compute_##name(uint64_t a, uint64_t b) { return expression; }
ISA_BASE_REGISTER_OPERATIONS(COMPUTE_FUNCTION)
ISA_BASE_IMMEDIATE_OPERATIONS(COMPUTE_FUNCTION)
ISA_MULTIPLY_OPERATIONS(COMPUTE_FUNCTION)
ISA_DIVIDE_OPERATIONS(COMPUTE_FUNCTION)

#define LOAD_FUNCTION(name, type, expression)                                                \
  static inline __attribute__((always_inline)) uint64_t load_##name(const uint8_t *memory) { \
    type value;                                                                              \
    memcpy(&value, memory, sizeof value);                                                    \
    return expression;                                                                       \
  }
HART_INTEGER_LOADS(LOAD_FUNCTION)
HART_FLOAT_LOADS(LOAD_FUNCTION)

static inline const struct soft_tlb *data_tlb(const struct hart *hart) {
  const struct soft_tlb *tlb = &hart->tlbs[data_privilege(&hart->state)];
  __asm__("" : "+r"(tlb));  // or GCC works the address out again in every handler
  return tlb;
}

// For a load or a store. False if it would fault, straddles two pages or reaches a device.
static __attribute__((noinline)) bool refill_tlb(struct hart *hart, const struct block_op *op) {
  const struct isa_info *info = &isa_info[block_op_instruction(op)];
  uint64_t address = hart->state.registers[op->rs1] + (uint64_t)op->immediate;
  struct location location;
  return (address & PAGE_OFFSET_MASK) + info->access_bytes <= HART_PAGE_BYTES &&
         mmu_locate(hart, info->kind == CLASS_STORE ? ACCESS_STORE : ACCESS_LOAD, address, &location) &&
         location.memory;
}

// The handlers' vocabulary. In `lt`, the cycle stands still within a block, and counts its instructions on the way out.

#define DISPATCH() goto *handlers[op->opcode]
#define NEXT() \
  op++;        \
  DISPATCH()

#define OPERANDS(second, third) ((struct operands){op->rd, op->rs1, second, third})
#define TIME(function, ...)                                              \
  if (TIMED) {                                                           \
    cycle = pipeline_fetch(pipeline, cycle, physical_page + op->offset); \
    cycle = function(pipeline, cycle, __VA_ARGS__);                      \
  }
#define RETIRE(count) (*(TIMED ? &retired : &cycle) += (count))

// To the op's own target. Each handler has its own copy, which the simulator's CPU predicts on its own.
#define JUMP()                                       \
  RETIRE(op->position + 1U);                         \
  if (LIKELY(op->link && cycle < limit_cycle)) {     \
    op = (struct block_op *)((char *)op + op->link); \
    DISPATCH();                                      \
  }                                                  \
  pc = page + (uint64_t)op->immediate;               \
  goto jumped

#define REGISTER_WORK(name)                                                   \
  registers[op->rd] = compute_##name(registers[op->rs1], registers[op->rs2]); \
  TIME(pipeline_compute, OPERANDS(op->rs2, 0), (enum isa_class)CLASS_OF_##name)

#define IMMEDIATE_WORK(name)                                                       \
  registers[op->rd] = compute_##name(registers[op->rs1], (uint64_t)op->immediate); \
  TIME(pipeline_compute, OPERANDS(0, 0), CLASS_INTEGER)

#define LOCATE(kind, name)                                                           \
  const uint64_t address = registers[op->rs1] + (uint64_t)op->immediate;             \
  if (UNLIKELY(!soft_tlb_holds(tlb, kind, address, BYTES_OF_##name))) goto tlb_miss; \
  const struct location location = soft_tlb_location(tlb, address)

#define LOAD_WORK(name)                             \
  LOCATE(ACCESS_LOAD, name);                        \
  registers[op->rd] = load_##name(location.memory); \
  TIME(pipeline_access, OPERANDS(0, 0), location.physical_address, false)

#define STORE_WORK(name)                                         \
  LOCATE(ACCESS_STORE, name);                                    \
  memcpy(location.memory, &registers[op->rs2], BYTES_OF_##name); \
  TIME(pipeline_access, OPERANDS(op->rs2, 0), location.physical_address, true)

#define FLOAT_WORK(name, expression)                                                     \
  const uint64_t a = registers[op->rs1], b = registers[op->rs2], c = registers[op->rs3]; \
  const struct float_environment environment = {op->rounding, &hart->state.fflags};      \
  (void)b, (void)c, (void)environment;                                                   \
  registers[op->rd] = expression;                                                        \
  TIME(pipeline_compute, OPERANDS(op->rs2, op->rs3), (enum isa_class)CLASS_OF_##name)

#define HANDLER(name, work) \
  handle_##name : { work NEXT(); }
#define WITH_FLOATS(work)                            \
  if (UNLIKELY(!floats_are_plain)) goto handle_STEP; \
  work

#define REGISTER_HANDLER(name, ...) HANDLER(name, REGISTER_WORK(name))
#define IMMEDIATE_HANDLER(name, ...) HANDLER(name, IMMEDIATE_WORK(name))
#define LOAD_HANDLER(name, ...) HANDLER(name, LOAD_WORK(name))
#define STORE_HANDLER(name, ...) HANDLER(name, STORE_WORK(name))
#define FLOAT_LOAD_HANDLER(name, ...) HANDLER(name, WITH_FLOATS(LOAD_WORK(name)))
#define FLOAT_STORE_HANDLER(name, ...) HANDLER(name, WITH_FLOATS(STORE_WORK(name)))
#define FLOAT_HANDLER(name, expression) HANDLER(name, WITH_FLOATS(FLOAT_WORK(name, expression)))

#define BRANCH_HANDLER(name, condition)                                    \
  handle_##name : {                                                        \
    const uint64_t a = registers[op->rs1], b = registers[op->rs2];         \
    if (LIKELY(condition)) {                                               \
      TIME(pipeline_branch, OPERANDS(op->rs2, 0), page + op->offset, true) \
      JUMP();                                                              \
    }                                                                      \
    TIME(pipeline_branch, OPERANDS(op->rs2, 0), page + op->offset, false)  \
    NEXT();                                                                \
  }

#define HANDLER_ADDRESS(name, ...) [OP_##name] = &&handle_##name,

// A pair does its first instruction's work, and goes straight to the handler of the second.
#define PAIR_HANDLER(second, first, work) \
  handle_##first##_##second : {           \
    work##_WORK(first) op++;              \
    goto handle_##second;                 \
  }
#define PAIR_ADDRESS(second, first, work) [OP_##first##_##second] = &&handle_##first##_##second,
// In `at` the work outweighs the dispatch, so a pair is just its first instruction.
#define UNPAIRED_ADDRESS(second, first, work) [OP_##first##_##second] = &&handle_##first,

#define TIMED 0
#define FAST_LOOP run_untimed
#include "models/hart/fast_loop.inc"
#undef TIMED
#undef FAST_LOOP

#define TIMED 1
#define FAST_LOOP run_timed
#include "models/hart/fast_loop.inc"  // NOLINT(readability-duplicate-include)

bool run_fast_loop(struct hart *hart, uint64_t limit_cycle) {
  code_cache_make_room(&hart->code);
  return hart->timed ? run_timed(hart, limit_cycle) : run_untimed(hart, limit_cycle);
}
