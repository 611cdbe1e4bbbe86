// The cores, and the one lock that lets only one of them at a time into the firmware.
//
// The firmware runs in M mode with interrupts off, so it sees physical addresses and is never preempted. An interrupt
// between cores carries no message: it only makes the core take the lock and look at its state.
#pragma once

#include "models/registers/boot.h"
#include "sw/firmware/machine/context.h"
#include "sw/firmware/support.h"

enum stale { STALE_TLB = 1, STALE_CODE = 2 };

struct core {
  uint32_t id;
  _Atomic uint32_t in_program;
  unsigned stale;          // what to flush before it next runs a program
  bool preempt;            // its thread has had its turn
  const void *page_table;  // the one in satp
  struct thread *thread;
  struct kernel_context scheduler;
};

extern struct core cores[BOOT_MAX_CORES];
extern uint32_t core_count;

// A bit for each.
static inline uint64_t all_cores(void) { return UINT64_MAX >> (64 - core_count); }

// A thread that waits may wake on another core, so the answer holds only until then.
static inline struct core *this_core(void) {
  struct core *core = NULL;
  __asm__ volatile("mv %0, tp" : "=r"(core));
  return core;
}

void core_init(uint32_t id);
void core_interrupt(uint32_t id);
void core_clear_interrupt(void);

// A core that has to wait for the lock sleeps.
void firmware_lock(void);
void firmware_unlock(void);

// Gives up the lock, and runs the program until it traps.
_Noreturn void core_enter_program(const void *page_table, struct trap_frame *frame);
// Takes the lock after a trap.
void core_leave_program(void);

// Once this returns, no core uses what it has cached of this page table, or of the code that it maps.
void cores_flush(const void *page_table, enum stale what);
