#include "sw/firmware/process/trap.h"

#include <asm/siginfo.h>

#include "sw/firmware/calls/calls.h"
#include "sw/firmware/machine/riscv.h"
#include "sw/firmware/machine/simulator.h"
#include "sw/firmware/memory/paging.h"
#include "sw/firmware/process/process.h"

struct crash {
  unsigned signal;
  int code;
  const char *what, *access, *why;
  uint64_t address;
};

// Returns only if the program has a handler.
static void crash(struct crash crash) {
  if (signal_catch_fault(crash.signal, crash.code, crash.address)) return;
  const struct process *process = this_process();
  uint64_t pc = this_thread()->frame.registers.pc;
  if (crash.access) {
    report("%s: %s at PC 0x%lx: %s address 0x%lx, %s", process->name, crash.what, pc, crash.access, crash.address,
           crash.why);
  } else {
    report("%s: %s at PC 0x%lx", process->name, crash.what, pc);
  }
  signal_end_process(crash.signal);
}

static const char *why_refused(enum fault fault, uint64_t address) {
  uint64_t sp = this_thread()->frame.registers.sp;
  bool is_gpus = address >= GPUVP_RESERVED_START && address < GPUVP_RESERVED_END;
  if (is_gpus) return fault == FAULT_FORBIDDEN ? "which is mapped read-only" : "which is in the GPU's memory";
  const struct area *stack = space_find_area(&this_process()->space, sp);
  bool overflowed = !stack || !stack->protection;
  if (overflowed && address >= sp) return "which is past the end of the stack";
  return fault == FAULT_FORBIDDEN ? "which is protected against that" : "where nothing is mapped";
}

static void page_fault(uint64_t address, unsigned access, const char *access_name) {
  enum fault fault = page_in(&this_process()->space, address, access);
  if (fault == FAULT_OUT_OF_MEMORY) {
    crash((struct crash){SIGKILL, 0, "out of memory", access_name, "for which host.memory.size has no room", address});
  } else if (fault == FAULT_FILE) {
    crash((struct crash){SIGBUS, BUS_ADRERR, "bus error", access_name,
                         "which its mapped file does not hold, or where it has an I/O error", address});
  } else if (fault) {
    int code = fault == FAULT_FORBIDDEN ? SEGV_ACCERR : SEGV_MAPERR;
    crash((struct crash){SIGSEGV, code, "segmentation fault", access_name, why_refused(fault, address), address});
  }
}

static void serve_exception(uint64_t cause, uint64_t value) {
  uint64_t pc = this_thread()->frame.registers.pc;
  switch (cause) {
  case CAUSE_SYSTEM_CALL: serve_system_call(&this_thread()->frame.registers); break;
  case CAUSE_LOAD_PAGE_FAULT: page_fault(value, PROT_READ, "load from"); break;
  case CAUSE_STORE_PAGE_FAULT: page_fault(value, PROT_WRITE, "store to"); break;
  case CAUSE_FETCH_PAGE_FAULT: page_fault(value, PROT_EXEC, "jump to"); break;
  case CAUSE_ILLEGAL_INSTRUCTION:
    crash((struct crash){SIGILL, ILL_ILLOPC, "illegal instruction", .address = pc});
    break;
  case CAUSE_BREAKPOINT:
    crash((struct crash){SIGTRAP, TRAP_BRKPT, "breakpoint or __builtin_trap", .address = pc});
    break;
  case CAUSE_MISALIGNED_FETCH:
  case CAUSE_MISALIGNED_LOAD:
  case CAUSE_MISALIGNED_STORE:
    crash((struct crash){SIGBUS, BUS_ADRALN, "bus error", "access to", "which is misaligned", value});
    break;
  default: crash((struct crash){SIGBUS, BUS_ADRERR, "bus error", "access to", "which the hardware refused", value});
  }
}

void trap_from_user(void) {
  uint64_t cause = READ_CSR(mcause), value = READ_CSR(mtval);
  core_leave_program();
  if (cause & CAUSE_INTERRUPT) {
    scheduler_serve_interrupts();
  } else if (!this_process()->ending) {
    serve_exception(cause, value);
  }
  return_to_program();
}

void return_to_program(void) {
  if (this_core()->preempt) thread_yield();
  signals_deliver();
  scheduler_set_alarm();
  core_enter_program(this_process()->space.page_table, &this_thread()->frame);
}

void trap_from_firmware(void) {
  report("the firmware failed: trap %lu at PC 0x%lx, for address 0x%lx", READ_CSR(mcause), READ_CSR(mepc),
         READ_CSR(mtval));
  end_run(STATUS_PLATFORM_ERROR);
}
