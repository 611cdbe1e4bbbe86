// Signals, which a process gets from its own faults and from itself. They are not queued, and none stops a process.
#pragma once

#include <asm/signal.h>

#include "sw/firmware/support.h"

#define SIGNAL_COUNT 64

struct thread;
struct process;

// As rt_sigaction takes it.
struct signal_action {
  uint64_t handler, flags, mask;
};

struct process_signals {
  struct signal_action actions[SIGNAL_COUNT + 1];
  uint64_t pending;  // for whichever thread takes it first
};

struct thread_signals {
  uint64_t blocked, pending;
  uint64_t stack, stack_bytes;  // of sigaltstack
};

static inline uint64_t signal_bit(uint64_t signal) { return bit(signal - 1); }
static inline int signal_exit_status(unsigned signal) { return 128 + (int)signal; }

void signal_thread(struct thread *thread, unsigned signal);
void signal_process(struct process *process, unsigned signal);
// Whether the thread has a signal to take, or its process is ending.
bool signals_demand_attention(const struct thread *thread);

// These act on this thread.
void signals_set_blocked(uint64_t blocked);
// Takes the pending signals, which may end the process.
void signals_deliver(void);
// Sends it into its handler for a fault. False if it has none that can run.
bool signal_catch_fault(unsigned signal, int code, uint64_t address);
// Restores what the handler interrupted. False if the frame is gone.
bool signal_return(void);

// Shows the present thread to a debugger, if one is attached, and then ends its process.
_Noreturn void signal_end_process(unsigned signal);
