// The fast loop: a threaded interpreter of decoded blocks, built once for each mode from fast_loop.inc. It gives the
// same results and the same cycles as step.c, to which it leaves any instruction that is rare or might trap.
#include <string.h>

#include "models/hart/core.h"
#include "models/isa/float_operations.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define CLASS_CONSTANT(name, mnemonic, mask, match, format, extension, kind, bytes) CLASS_OF_##name = CLASS_##kind,
enum { ISA_INSTRUCTIONS(CLASS_CONSTANT) };

static __attribute__((noinline, cold)) bool refill_tlb(struct hart *hart, enum access_kind kind, uint64_t address,
                                                       unsigned bytes) {
  struct location location;
  return (address & PAGE_OFFSET_MASK) + bytes <= HART_PAGE_BYTES && mmu_locate(hart, kind, address, &location) &&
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

#define INTEGER_HANDLER(name, expression, second_value, second_register)                  \
  handle_##name : {                                                                       \
    const uint64_t a = registers[op->rs1], b = second_value;                              \
    registers[op->rd] = expression;                                                       \
    TIME(pipeline_compute, OPERANDS(second_register, 0), (enum isa_class)CLASS_OF_##name) \
    NEXT();                                                                               \
  }
#define REGISTER_HANDLER(name, expression) INTEGER_HANDLER(name, expression, registers[op->rs2], op->rs2)
#define IMMEDIATE_HANDLER(name, expression) INTEGER_HANDLER(name, expression, (uint64_t)op->immediate, 0)

#define BRANCH_HANDLER(name, condition)                                    \
  handle_##name : {                                                        \
    const uint64_t a = registers[op->rs1], b = registers[op->rs2];         \
    if (condition) {                                                       \
      TIME(pipeline_branch, OPERANDS(op->rs2, 0), page + op->offset, true) \
      JUMP();                                                              \
    }                                                                      \
    TIME(pipeline_branch, OPERANDS(op->rs2, 0), page + op->offset, false)  \
    NEXT();                                                                \
  }

#define LOCATE(kind, type, allowed)                                      \
  const uint64_t address = registers[op->rs1] + (uint64_t)op->immediate; \
  if (UNLIKELY(!(allowed))) goto handle_STEP;                            \
  if (UNLIKELY(!tlb_holds(tlb, kind, address, sizeof(type)))) {          \
    if (refill_tlb(hart, kind, address, sizeof(type))) DISPATCH();       \
    goto handle_STEP;                                                    \
  }                                                                      \
  const struct location location = tlb_location(tlb, address)

#define LOAD_HANDLER(name, type, expression, allowed)                       \
  handle_##name : {                                                         \
    LOCATE(ACCESS_LOAD, type, allowed);                                     \
    type value;                                                             \
    memcpy(&value, location.memory, sizeof value);                          \
    registers[op->rd] = expression;                                         \
    TIME(pipeline_access, OPERANDS(0, 0), location.physical_address, false) \
    NEXT();                                                                 \
  }
#define STORE_HANDLER(name, type, allowed)                                       \
  handle_##name : {                                                              \
    LOCATE(ACCESS_STORE, type, allowed);                                         \
    const type value = (type)registers[op->rs2];                                 \
    memcpy(location.memory, &value, sizeof value);                               \
    TIME(pipeline_access, OPERANDS(op->rs2, 0), location.physical_address, true) \
    NEXT();                                                                      \
  }
#define INTEGER_LOAD_HANDLER(name, type, expression) LOAD_HANDLER(name, type, expression, true)
#define FLOAT_LOAD_HANDLER(name, type, expression) LOAD_HANDLER(name, type, expression, floats_are_plain)
#define INTEGER_STORE_HANDLER(name, type) STORE_HANDLER(name, type, true)
#define FLOAT_STORE_HANDLER(name, type) STORE_HANDLER(name, type, floats_are_plain)

#define FLOAT_HANDLER(name, expression)                                                    \
  handle_##name : {                                                                        \
    if (UNLIKELY(!floats_are_plain)) goto handle_STEP;                                     \
    const uint64_t a = registers[op->rs1], b = registers[op->rs2], c = registers[op->rs3]; \
    const struct float_environment environment = {op->rounding, &hart->state.fflags};      \
    (void)b, (void)c, (void)environment;                                                   \
    registers[op->rd] = expression;                                                        \
    TIME(pipeline_compute, OPERANDS(op->rs2, op->rs3), (enum isa_class)CLASS_OF_##name)    \
    NEXT();                                                                                \
  }

#define HANDLER_ADDRESS(name, ...) [OP_##name] = &&handle_##name,

#define TIMED false
#define FAST_LOOP run_untimed
#include "models/hart/fast_loop.inc"
#undef TIMED
#undef FAST_LOOP

#define TIMED true
#define FAST_LOOP run_timed
#include "models/hart/fast_loop.inc"  // NOLINT(readability-duplicate-include)

bool run_fast_loop(struct hart *hart, uint64_t limit_cycle) {
  code_cache_make_room(&hart->code);
  return hart->timed ? run_timed(hart, limit_cycle) : run_untimed(hart, limit_cycle);
}
