// System calls that start, end and order threads.
#include <linux/futex.h>
#include <linux/sched.h>
#include <linux/time.h>

#include "sw/firmware/calls/calls.h"
#include "sw/firmware/process/futex.h"

// Makes threads only: there is no fork.
static long sys_clone(uint64_t flags, uint64_t stack, uint64_t parent_id_address, uint64_t thread_pointer,
                      uint64_t child_id_address) {
  const uint64_t thread_flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
  if ((flags & thread_flags) != thread_flags) return unsupported(__NR_clone);
  struct thread *parent = this_thread(), *child = process_add_thread(parent->process);
  if (!child) return -EAGAIN;

  child->frame.registers = parent->frame.registers;
  child->frame.registers.a[0] = 0;
  save_floats(&child->floats);
  child->signals.blocked = parent->signals.blocked;
  if (stack) child->frame.registers.sp = stack;
  if (flags & CLONE_SETTLS) child->frame.registers.tp = thread_pointer;
  if (flags & CLONE_PARENT_SETTID) copy_out(parent_id_address, &child->id, sizeof child->id);
  if (flags & CLONE_CHILD_SETTID) copy_out(child_id_address, &child->id, sizeof child->id);
  if (flags & CLONE_CHILD_CLEARTID) child->clear_id_address = child_id_address;
  thread_start(child);
  return child->id;
}

static long sys_exit(uint64_t status) { process_end_thread((uint8_t)status); }
static long sys_exit_group(uint64_t status) { process_end((uint8_t)status); }
static long sys_getpid(void) { return this_process()->id; }
static long sys_gettid(void) { return this_thread()->id; }

static long sys_set_tid_address(uint64_t address) {
  this_thread()->clear_id_address = address;
  return this_thread()->id;
}

static long sys_futex(uint64_t address, uint64_t operation, uint64_t value, uint64_t timeout, uint64_t other_address,
                      uint64_t bits) {
  (void)other_address;
  if (address % sizeof(uint32_t)) return -EINVAL;
  uint64_t deadline_ns = NEVER;
  long error = 0;
  switch ((int)operation & FUTEX_CMD_MASK) {
  case FUTEX_WAKE: return futex_wake(address, (uint32_t)value, FUTEX_ANY_BITS);
  case FUTEX_WAKE_BITSET: return futex_wake(address, (uint32_t)value, (uint32_t)bits);
  case FUTEX_WAIT:
    error = copy_in_duration(&deadline_ns, timeout);
    return error ? error : futex_wait(address, (uint32_t)value, FUTEX_ANY_BITS, deadline_ns);
  case FUTEX_WAIT_BITSET:
    error = copy_in_time(&deadline_ns, timeout, operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    return error ? error : futex_wait(address, (uint32_t)value, (uint32_t)bits, deadline_ns);
  default: return unsupported(__NR_futex);
  }
}

static long sys_sched_yield(void) {
  thread_yield();
  return 0;
}

static long sys_sched_getaffinity(uint64_t id, uint64_t capacity, uint64_t destination) {
  (void)id;
  uint64_t mask = all_cores();
  if (capacity < sizeof mask) return -EINVAL;
  long error = copy_out(destination, &mask, sizeof mask);
  return error ? error : (long)sizeof mask;
}

static long sys_getcpu(uint64_t core_address, uint64_t node_address) {
  const uint32_t core = this_core()->id, node = 0;
  long error = core_address ? copy_out(core_address, &core, sizeof core) : 0;
  return error || !node_address ? error : copy_out(node_address, &node, sizeof node);
}

// clang-format off
const system_call thread_calls[SYSTEM_CALL_LIMIT] = {
    SERVED(clone), SERVED(exit), SERVED(exit_group), SERVED(getpid), SERVED(gettid), SERVED(set_tid_address),
    SERVED(futex), SERVED(sched_yield), SERVED(sched_getaffinity), SERVED(getcpu),
    SERVED_BY(set_robust_list, succeed),    // the list is never walked
    SERVED_BY(sched_setaffinity, succeed),  // taken as a hint, and ignored
};
// clang-format on
