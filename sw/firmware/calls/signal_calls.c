// System calls about signals. A process can signal only itself.
#include "sw/firmware/calls/calls.h"
#include "sw/firmware/machine/simulator.h"

enum { STACK_DISABLED = 2 };

static long sys_rt_sigaction(uint64_t signal, uint64_t source, uint64_t destination) {
  if (!signal || signal > SIGNAL_COUNT || (source && (signal == SIGKILL || signal == SIGSTOP))) return -EINVAL;
  struct signal_action *action = &this_process()->signals.actions[signal], old = *action, wanted = old;
  if (source && copy_in(&wanted, source, sizeof wanted) < 0) return -EFAULT;
  *action = wanted;
  return destination ? copy_out(destination, &old, sizeof old) : 0;
}

static long sys_rt_sigprocmask(uint64_t how, uint64_t source, uint64_t destination) {
  uint64_t old = this_thread()->signals.blocked, set = 0;
  if (source) {
    if (how > SIG_SETMASK) return -EINVAL;
    if (copy_in(&set, source, sizeof set) < 0) return -EFAULT;
    signals_set_blocked(how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set);
  }
  return destination ? copy_out(destination, &old, sizeof old) : 0;
}

static long sys_sigaltstack(uint64_t source, uint64_t destination) {
  struct thread_signals *signals = &this_thread()->signals;
  stack_t old = {(void *)signals->stack, signals->stack_bytes ? 0 : STACK_DISABLED, signals->stack_bytes}, wanted = old;
  if (source && copy_in(&wanted, source, sizeof wanted) < 0) return -EFAULT;
  signals->stack = (uintptr_t)wanted.ss_sp;
  signals->stack_bytes = wanted.ss_flags & STACK_DISABLED ? 0 : wanted.ss_size;
  return destination ? copy_out(destination, &old, sizeof old) : 0;
}

static long sys_rt_sigreturn(void) {
  if (signal_return()) return (long)this_thread()->frame.registers.a[0];
  report("%s: a signal handler returned with a bad stack pointer", this_process()->name);
  process_end(signal_exit_status(SIGSEGV));
}

static long sys_kill(uint64_t id, uint64_t signal) {
  if (signal > SIGNAL_COUNT) return -EINVAL;
  if (id && id != this_process()->id) return -ESRCH;
  if (signal) signal_process(this_process(), (unsigned)signal);
  return 0;
}

static long sys_tkill(uint64_t id, uint64_t signal) {
  if (signal > SIGNAL_COUNT) return -EINVAL;
  struct thread *thread = process_find_thread(this_process(), id);
  if (!thread) return -ESRCH;
  if (signal) signal_thread(thread, (unsigned)signal);
  return 0;
}

static long sys_tgkill(uint64_t process_id, uint64_t id, uint64_t signal) {
  return process_id == this_process()->id ? sys_tkill(id, signal) : -ESRCH;
}

// clang-format off
const system_call signal_calls[SYSTEM_CALL_LIMIT] = {
    SERVED(rt_sigaction), SERVED(rt_sigprocmask), SERVED(sigaltstack), SERVED(rt_sigreturn), SERVED(kill),
    SERVED(tkill), SERVED(tgkill),
};
// clang-format on
