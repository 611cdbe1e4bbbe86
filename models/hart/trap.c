// Entering and leaving traps, choosing an interrupt, and noticing a handler that can never finish.
#include "models/hart/core.h"

// The same exception at the same PC this many times, with no return between, is a loop.
enum { STUCK_REPEATS = 10000 };

// Where a mode keeps its interrupt-enable bit and, during a trap, the old values of that bit and the privilege.
struct status_fields {
  uint64_t enable, previous_enable, previous_privilege;
};

static struct status_fields fields_of(enum hart_privilege mode) {
  return mode == PRIVILEGE_MACHINE ? (struct status_fields){MSTATUS_MIE, MSTATUS_MPIE, MSTATUS_MPP}
                                   : (struct status_fields){MSTATUS_SIE, MSTATUS_SPIE, MSTATUS_SPP};
}

static struct trap_registers *registers_of(struct hart_state *state, enum hart_privilege mode) {
  return mode == PRIVILEGE_MACHINE ? &state->machine : &state->supervisor;
}

static void enter_trap(struct hart *hart, uint64_t cause, uint64_t value) {
  struct hart_state *state = &hart->state;
  bool interrupt = cause & CAUSE_INTERRUPT;
  uint64_t code = cause & ~CAUSE_INTERRUPT;
  bool delegated = state->privilege != PRIVILEGE_MACHINE && ((interrupt ? state->mideleg : state->medeleg) >> code & 1);
  enum hart_privilege mode = delegated ? PRIVILEGE_SUPERVISOR : PRIVILEGE_MACHINE;

  struct status_fields fields = fields_of(mode);
  uint64_t saved = (state->mstatus & fields.enable ? fields.previous_enable : 0) |
                   (uint64_t)state->privilege << __builtin_ctzll(fields.previous_privilege);
  state->mstatus = (state->mstatus & ~(fields.enable | fields.previous_enable | fields.previous_privilege)) | saved;

  struct trap_registers *registers = registers_of(state, mode);
  registers->epc = state->pc;
  registers->cause = cause;
  registers->tval = value;
  bool vectored = interrupt && (registers->tvec & 1);
  state->pc = (registers->tvec & ~UINT64_C(1)) + (vectored ? 4 * code : 0);
  state->privilege = mode;
  state->reserved = false;

  hart->cycle += 1 + (hart->timed ? hart->pipeline.redirect_cycles : 0);
  hart->jumped = true;
  trace_change(&hart->trace, hart->signals.cause, hart->cycle, cause);
  hart_trace_position(hart);
}

static void note_trap(struct hart *hart, struct hart_trap trap) {
  struct hart_trap_loop *loop = &hart->loop;
  if (hart->trap_repeats && trap.pc == loop->repeating.pc && trap.cause == loop->repeating.cause) {
    hart->trap_repeats++;
    return;
  }
  loop->first = hart->trap_repeats ? loop->repeating : trap;
  loop->repeating = trap;
  hart->trap_repeats = 1;
}

enum hart_stop take_exception(struct hart *hart) {
  struct hart_trap trap = {hart->fault.cause, hart->state.pc, hart->fault.value};
  hart->counters.exceptions++;
  note_trap(hart, trap);
  enter_trap(hart, trap.cause, trap.value);
  return hart->trap_repeats < STUCK_REPEATS ? HART_RUNNING : HART_STUCK;
}

uint64_t interrupt_to_take(const struct hart *hart) {
  static const uint8_t by_priority[] = {INTERRUPT_MACHINE_EXTERNAL,    INTERRUPT_MACHINE_SOFTWARE,
                                        INTERRUPT_MACHINE_TIMER,       INTERRUPT_SUPERVISOR_EXTERNAL,
                                        INTERRUPT_SUPERVISOR_SOFTWARE, INTERRUPT_SUPERVISOR_TIMER};
  const struct hart_state *state = &hart->state;
  uint64_t pending = (state->mip | hart->interrupt_lines) & state->mie;
  if (!pending) return 0;
  bool machine_enabled = state->privilege < PRIVILEGE_MACHINE || (state->mstatus & MSTATUS_MIE);
  bool supervisor_enabled = state->privilege < PRIVILEGE_SUPERVISOR ||
                            (state->privilege == PRIVILEGE_SUPERVISOR && (state->mstatus & MSTATUS_SIE));
  uint64_t ready = machine_enabled ? pending & ~state->mideleg : 0;
  if (!ready && supervisor_enabled) ready = pending & state->mideleg;
  for (size_t rank = 0; ready && rank < sizeof by_priority; rank++) {
    if (ready >> by_priority[rank] & 1) return CAUSE_INTERRUPT | by_priority[rank];
  }
  return 0;
}

void take_interrupt(struct hart *hart, uint64_t cause) {
  hart->counters.interrupts++;
  note_trap(hart, (struct hart_trap){cause, hart->state.pc, 0});
  enter_trap(hart, cause, 0);
}

uint64_t return_from_trap(struct hart *hart, enum hart_privilege from) {
  struct hart_state *state = &hart->state;
  struct status_fields fields = fields_of(from);
  uint64_t status = state->mstatus;
  state->privilege =
      (enum hart_privilege)((status & fields.previous_privilege) >> __builtin_ctzll(fields.previous_privilege));
  state->mstatus = (status & ~(fields.enable | fields.previous_privilege)) | fields.previous_enable |
                   (status & fields.previous_enable ? fields.enable : 0);
  if (state->privilege != PRIVILEGE_MACHINE) state->mstatus &= ~MSTATUS_MPRV;
  state->reserved = false;
  hart->trap_repeats = 0;
  return registers_of(state, from)->epc;
}

struct hart_trap_loop hart_stuck_loop(const struct hart *hart) { return hart->loop; }

const char *hart_cause_name(uint64_t cause) {
  switch (cause) {
  case EXCEPTION_FETCH_ACCESS: return "instruction access fault";
  case EXCEPTION_ILLEGAL_INSTRUCTION: return "illegal instruction";
  case EXCEPTION_BREAKPOINT: return "breakpoint";
  case EXCEPTION_LOAD_MISALIGNED: return "misaligned load";
  case EXCEPTION_LOAD_ACCESS: return "load access fault";
  case EXCEPTION_STORE_MISALIGNED: return "misaligned atomic";
  case EXCEPTION_STORE_ACCESS: return "store access fault";
  case EXCEPTION_FETCH_PAGE: return "instruction page fault";
  case EXCEPTION_LOAD_PAGE: return "load page fault";
  case EXCEPTION_STORE_PAGE: return "store page fault";
  default: return cause & CAUSE_INTERRUPT ? "interrupt" : "environment call";
  }
}

bool hart_cause_is_data_fault(uint64_t cause) {
  return (cause >= EXCEPTION_LOAD_MISALIGNED && cause <= EXCEPTION_STORE_ACCESS) || cause == EXCEPTION_LOAD_PAGE ||
         cause == EXCEPTION_STORE_PAGE;
}
