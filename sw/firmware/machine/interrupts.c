#include "sw/firmware/machine/interrupts.h"

#include "models/registers/board.h"
#include "sw/firmware/machine/riscv.h"
#include "sw/firmware/support.h"

_Static_assert(BOARD_TIMER_HERTZ == 1000000000, "a tick is taken to be a nanosecond");

// Those of core 0 in M mode.
enum { CLINT_COMPARE = 0x4000, PLIC_PRIORITIES = 0, PLIC_ENABLES = 0x2000, PLIC_CLAIM = 0x200004, LINES = 64 };

static void (*handlers[LINES])(void);

static volatile uint32_t *plic(uint32_t offset) { return (volatile uint32_t *)((uintptr_t)BOARD_PLIC_BASE + offset); }

uint64_t time_ns(void) {
  // Cores run ahead of one another in the simulator, but a program must never see time go back.
  static uint64_t latest;
  latest = max(latest, READ_CSR(time));
  return latest;
}

void alarm_set(uint64_t deadline_ns) {
  static uint64_t armed;
  if (deadline_ns == armed) return;
  armed = deadline_ns;
  *(volatile uint64_t *)(BOARD_CLINT_BASE + CLINT_COMPARE) = deadline_ns;
}

void interrupt_connect(uint32_t line, void (*handler)(void)) {
  handlers[line] = handler;
  plic(PLIC_PRIORITIES)[line] = 1;
  plic(PLIC_ENABLES)[line / 32] |= 1u << line % 32;
}

void interrupts_serve_devices(void) {
  uint32_t line = *plic(PLIC_CLAIM);
  if (!line) return;
  handlers[line]();
  *plic(PLIC_CLAIM) = line;
}
