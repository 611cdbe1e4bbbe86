// The parts of the privileged architecture that the firmware uses. Assembly includes this too.
#pragma once

#define STATUS_FLOAT_ON 0x2000

#define INTERRUPT_SOFTWARE 0x8
#define INTERRUPT_TIMER 0x80
#define INTERRUPT_EXTERNAL 0x800

#ifndef __ASSEMBLER__

#include <stdint.h>

#define CAUSE_INTERRUPT (UINT64_C(1) << 63)
#define SATP_SV39 (UINT64_C(8) << 60)

enum cause {
  CAUSE_MISALIGNED_FETCH = 0,
  CAUSE_ILLEGAL_INSTRUCTION = 2,
  CAUSE_BREAKPOINT = 3,
  CAUSE_MISALIGNED_LOAD = 4,
  CAUSE_MISALIGNED_STORE = 6,
  CAUSE_SYSTEM_CALL = 8,
  CAUSE_FETCH_PAGE_FAULT = 12,
  CAUSE_LOAD_PAGE_FAULT = 13,
  CAUSE_STORE_PAGE_FAULT = 15,
};

#define READ_CSR(name)                                     \
  ({                                                       \
    uint64_t csr_value;                                    \
    __asm__ volatile("csrr %0, " #name : "=r"(csr_value)); \
    csr_value;                                             \
  })
#define WRITE_CSR(name, value) __asm__ volatile("csrw " #name ", %0" : : "r"((uint64_t)(value)) : "memory")

static inline void flush_tlb(void) { __asm__ volatile("sfence.vma" : : : "memory"); }
static inline void flush_code(void) { __asm__ volatile("fence.i" : : : "memory"); }
static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" : : : "memory"); }
// Orders memory and device accesses alike.
static inline void fence(void) { __asm__ volatile("fence" : : : "memory"); }

#endif
