// Processes: one for each program that the board hands over. The run ends with the last of them.
#pragma once

#include "sw/firmware/files/descriptors.h"
#include "sw/firmware/memory/address_space.h"
#include "sw/firmware/process/thread.h"

#define SYSTEM_CALL_LIMIT 512

struct process {
  uint32_t id;
  const char *name;
  struct address_space space;
  struct descriptors descriptors;
  struct file *directory;  // NULL for where the simulator was started
  uint64_t permission_mask;
  uint64_t random_state;

  struct thread *threads;
  struct thread_queue futex_waiters;
  struct process_signals signals;
  uint64_t ended_threads_busy_ns;

  bool ending;
  bool lost_changes;  // to a file that DRAGON mapped
  int status;
  bool reported_calls[SYSTEM_CALL_LIMIT];  // the unknown ones that it has made
};

static inline struct process *this_process(void) { return this_thread()->process; }

// Loads every program and readies its first thread, or ends the run with a message.
void processes_start(const struct boot_block *block);

// The thread is not yet started. NULL if memory is short.
struct thread *process_add_thread(struct process *process);
// NULL if there is none.
struct thread *process_find_thread(const struct process *process, uint64_t id);
// Ends this thread, and with the last one the process.
_Noreturn void process_end_thread(int status);
// Ends all the threads of this process.
_Noreturn void process_end(int status);

uint64_t process_busy_ns(const struct process *process);
void process_random_bytes(struct process *process, void *buffer, size_t bytes);
