#include "sw/firmware/process/futex.h"

#include <linux/errno.h>

#include "sw/firmware/memory/paging.h"
#include "sw/firmware/process/process.h"

long futex_wait(uint64_t address, uint32_t expected, uint32_t bits, uint64_t deadline_ns) {
  struct thread *thread = this_thread();
  uint8_t *word = NULL;
  long found = user_span(&thread->process->space, address, sizeof expected, PROT_READ, &word);
  if (found < 0) return found;
  if (*(volatile uint32_t *)word != expected) return -EAGAIN;

  thread->futex_address = address;
  thread->futex_bits = bits;
  enum wake_reason reason = thread_wait(&thread->process->futex_waiters, deadline_ns, WAIT_FOR_PROGRAM);
  if (reason == WAKE_DEADLINE) return -ETIMEDOUT;
  return reason == WAKE_SIGNAL ? -EINTR : 0;
}

long futex_wake(uint64_t address, uint32_t count, uint32_t bits) {
  uint32_t woken = 0;
  for (struct thread *thread = this_process()->futex_waiters.first, *next = NULL; thread && woken < count;
       thread = next) {
    next = thread->next;
    if (thread->futex_address != address || !(thread->futex_bits & bits)) continue;
    thread_wake(thread, WAKE_EVENT);
    woken++;
  }
  return woken;
}
