#include "sw/firmware/process/signals.h"

#include <asm/sigcontext.h>
#include <asm/siginfo.h>
#include <asm/ucontext.h>

#include "sw/firmware/machine/simulator.h"
#include "sw/firmware/memory/paging.h"
#include "sw/firmware/process/process.h"

enum { HANDLER_DEFAULT, HANDLER_IGNORE };

// What a handler finds on its stack.
struct signal_frame {
  siginfo_t information;
  struct ucontext context;
};

static bool is_ignored(const struct process *process, unsigned signal) {
  uint64_t harmless = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
                      signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
  uint64_t handler = process->signals.actions[signal].handler;
  return handler == HANDLER_IGNORE || (handler == HANDLER_DEFAULT && harmless & signal_bit(signal));
}

static uint64_t deliverable(const struct thread *thread) {
  return (thread->signals.pending | thread->process->signals.pending) & ~thread->signals.blocked;
}

bool signals_demand_attention(const struct thread *thread) { return thread->process->ending || deliverable(thread); }

void signal_thread(struct thread *thread, unsigned signal) {
  if (is_ignored(thread->process, signal)) return;
  thread->signals.pending |= signal_bit(signal);
  if (deliverable(thread)) thread_interrupt(thread);
}

void signal_process(struct process *process, unsigned signal) {
  if (is_ignored(process, signal)) return;
  process->signals.pending |= signal_bit(signal);
  if (deliverable(this_thread())) return;
  struct thread *thread = process->threads;
  while (thread && !deliverable(thread)) thread = thread->sibling;
  if (thread) thread_interrupt(thread);
}

void signals_set_blocked(uint64_t blocked) {
  this_thread()->signals.blocked = blocked & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

static bool enter_handler(struct thread *thread, const siginfo_t *information) {
  unsigned signal = (unsigned)information->si_signo;
  struct signal_action *action = &thread->process->signals.actions[signal];
  struct user_registers *registers = &thread->frame.registers;

  struct signal_frame frame = {.information = *information, .context.uc_sigmask.sig = {thread->signals.blocked}};
  save_floats(&thread->floats);
  memcpy(&frame.context.uc_mcontext.sc_regs, registers, sizeof *registers);
  memcpy(&frame.context.uc_mcontext.sc_fpregs.d, &thread->floats, sizeof thread->floats);

  uint64_t top = registers->sp, stack = thread->signals.stack, stack_bytes = thread->signals.stack_bytes;
  if (action->flags & SA_ONSTACK && stack_bytes && top - stack >= stack_bytes) top = stack + stack_bytes;
  uint64_t address = align_down(top - sizeof frame, 16);
  if (user_write(&thread->process->space, address, &frame, sizeof frame) < 0) return false;

  registers->pc = action->handler;
  registers->ra = SIGNAL_RETURN_ADDRESS;
  registers->sp = address;
  registers->a[0] = signal;
  registers->a[1] = address + offsetof(struct signal_frame, information);
  registers->a[2] = address + offsetof(struct signal_frame, context);
  signals_set_blocked(thread->signals.blocked | action->mask | (action->flags & SA_NODEFER ? 0 : signal_bit(signal)));
  if (action->flags & SA_RESETHAND) action->handler = HANDLER_DEFAULT;
  return true;
}

_Noreturn void signal_end_process(unsigned signal) {
  SEMIHOST(FATAL_SIGNAL, signal, (uintptr_t)&this_thread()->frame.registers);
  process_end(signal_exit_status(signal));
}

static _Noreturn void die(const struct thread *thread, unsigned signal) {
  const char *name = thread->process->name;
  uint64_t pc = thread->frame.registers.pc;
  if (signal == SIGABRT) {
    report("%s: aborted at PC 0x%lx", name, pc);
  } else if (signal != SIGPIPE) {  // which is how `| head` ends a program, and no news
    report("%s: ended by signal %lu at PC 0x%lx", name, (uint64_t)signal, pc);
  }
  signal_end_process(signal);
}

void signals_deliver(void) {
  struct thread *thread = this_thread();
  struct process *process = thread->process;
  if (process->ending) process_end_thread(process->status);
  for (unsigned signal = 1; signal <= SIGNAL_COUNT && deliverable(thread); signal++) {
    if (!(deliverable(thread) & signal_bit(signal))) continue;
    bool own = thread->signals.pending & signal_bit(signal);
    *(own ? &thread->signals.pending : &process->signals.pending) &= ~signal_bit(signal);
    if (is_ignored(process, signal)) continue;

    siginfo_t information = {.si_signo = (int)signal, .si_code = own ? SI_TKILL : SI_USER};
    information.si_pid = (int)process->id;
    if (process->signals.actions[signal].handler == HANDLER_DEFAULT) die(thread, signal);
    if (!enter_handler(thread, &information)) die(thread, SIGSEGV);
  }
}

bool signal_catch_fault(unsigned signal, int code, uint64_t address) {
  struct thread *thread = this_thread();
  siginfo_t information = {.si_signo = (int)signal, .si_code = code};
  information.si_addr = (void *)address;
  return thread->process->signals.actions[signal].handler > HANDLER_IGNORE &&
         !(thread->signals.blocked & signal_bit(signal)) && enter_handler(thread, &information);
}

bool signal_return(void) {
  struct thread *thread = this_thread();
  struct signal_frame frame;
  if (user_read(&thread->process->space, &frame, thread->frame.registers.sp, sizeof frame) < 0) return false;
  memcpy(&thread->frame.registers, &frame.context.uc_mcontext.sc_regs, sizeof thread->frame.registers);
  memcpy(&thread->floats, &frame.context.uc_mcontext.sc_fpregs.d, sizeof thread->floats);
  restore_floats(&thread->floats);
  signals_set_blocked(frame.context.uc_sigmask.sig[0]);
  return true;
}
