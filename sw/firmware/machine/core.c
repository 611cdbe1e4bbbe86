#include "sw/firmware/machine/core.h"

#include "models/registers/board.h"
#include "sw/firmware/machine/riscv.h"
#include "sw/firmware/memory/frames.h"

struct core cores[BOOT_MAX_CORES];
uint32_t core_count;

// A ticket lock, so that cores enter in the order in which they came.
static _Atomic uint32_t tickets_taken, ticket_served;
static _Atomic uint32_t ticket_holders[BOOT_MAX_CORES];

// The lock's holder, while it waits for other cores to leave their programs.
static struct core *_Atomic flushing_core;

static volatile uint32_t *const software_interrupts = (volatile uint32_t *)BOARD_CLINT_BASE;

void core_init(uint32_t id) {
  cores[id].id = id;
  __asm__ volatile("mv tp, %0" : : "r"(&cores[id]) : "memory");
}

void core_interrupt(uint32_t id) {
  fence();
  software_interrupts[id] = 1;
}

void core_clear_interrupt(void) {
  software_interrupts[this_core()->id] = 0;
  fence();
}

// Whoever sets the word must interrupt this core afterwards.
static void sleep_until(const _Atomic uint32_t *word, uint32_t value) {
  uint64_t enabled = READ_CSR(mie);
  WRITE_CSR(mie, INTERRUPT_SOFTWARE);
  while (*word != value) {
    wait_for_interrupt();
    core_clear_interrupt();
  }
  WRITE_CSR(mie, enabled);
}

void firmware_lock(void) {
  uint32_t ticket = tickets_taken++;
  if (ticket_served == ticket) return;
  ticket_holders[ticket % BOOT_MAX_CORES] = this_core()->id;
  struct core *flusher = flushing_core;
  if (flusher) core_interrupt(flusher->id);
  sleep_until(&ticket_served, ticket);
}

void firmware_unlock(void) {
  uint32_t next = ++ticket_served;
  if (tickets_taken != next) core_interrupt(ticket_holders[next % BOOT_MAX_CORES]);
}

void core_enter_program(const void *page_table, struct trap_frame *frame) {
  struct core *core = this_core();
  if (core->page_table != page_table) {
    core->page_table = page_table;
    WRITE_CSR(satp, SATP_SV39 | (uintptr_t)page_table / PAGE_BYTES);
    core->stale |= STALE_TLB;
  }
  if (core->stale & STALE_TLB) flush_tlb();
  if (core->stale & STALE_CODE) flush_code();
  core->stale = 0;
  core->in_program = true;
  firmware_unlock();
  resume_user(frame);
}

void core_leave_program(void) {
  this_core()->in_program = false;
  firmware_lock();
}

void cores_flush(const void *page_table, enum stale what) {
  flushing_core = this_core();
  for (struct core *core = cores; core < cores + core_count; core++) {
    // Code is cached by physical address, and so outlives a change of page table.
    core->stale |= what & STALE_CODE;
    if (core->page_table != page_table) continue;
    core->stale |= what;
    if (core->in_program) core_interrupt(core->id);
  }
  for (struct core *core = cores; core < cores + core_count; core++) {
    if (core->page_table == page_table && core->in_program) sleep_until(&core->in_program, false);
  }
  flushing_core = NULL;
}
