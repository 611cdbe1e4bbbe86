// A host core's architectural state. It holds no pointer, so a copy of it is a checkpoint.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum hart_privilege { PRIVILEGE_USER = 0, PRIVILEGE_SUPERVISOR = 1, PRIVILEGE_MACHINE = 3, PRIVILEGE_COUNT };

// One array holds both register files. Writes to x0 go to a register of their own, which nothing reads.
enum { HART_A0 = 10, HART_A1, HART_A2, HART_F0 = 32, HART_DISCARD = 64, HART_REGISTERS };

enum { HART_PMP_ENTRIES = 16 };

// The bits of mip and mie, and the causes of interrupts.
enum hart_interrupt {
  INTERRUPT_SUPERVISOR_SOFTWARE = 1,
  INTERRUPT_MACHINE_SOFTWARE = 3,
  INTERRUPT_SUPERVISOR_TIMER = 5,
  INTERRUPT_MACHINE_TIMER = 7,
  INTERRUPT_SUPERVISOR_EXTERNAL = 9,
  INTERRUPT_MACHINE_EXTERNAL = 11,
};

enum hart_exception {
  EXCEPTION_FETCH_ACCESS = 1,
  EXCEPTION_ILLEGAL_INSTRUCTION = 2,
  EXCEPTION_BREAKPOINT = 3,
  EXCEPTION_LOAD_MISALIGNED = 4,
  EXCEPTION_LOAD_ACCESS = 5,
  EXCEPTION_STORE_MISALIGNED = 6,
  EXCEPTION_STORE_ACCESS = 7,
  EXCEPTION_USER_CALL = 8,  // plus the privilege of the caller
  EXCEPTION_FETCH_PAGE = 12,
  EXCEPTION_LOAD_PAGE = 13,
  EXCEPTION_STORE_PAGE = 15,
};

#define CAUSE_INTERRUPT (UINT64_C(1) << 63)

#define MSTATUS_SIE (UINT64_C(1) << 1)
#define MSTATUS_MIE (UINT64_C(1) << 3)
#define MSTATUS_SPIE (UINT64_C(1) << 5)
#define MSTATUS_MPIE (UINT64_C(1) << 7)
#define MSTATUS_SPP (UINT64_C(1) << 8)
#define MSTATUS_MPP_SHIFT 11
#define MSTATUS_MPP (UINT64_C(3) << MSTATUS_MPP_SHIFT)
#define MSTATUS_FS (UINT64_C(3) << 13)  // all clear is off, all set is dirty
#define MSTATUS_MPRV (UINT64_C(1) << 17)
#define MSTATUS_SUM (UINT64_C(1) << 18)
#define MSTATUS_MXR (UINT64_C(1) << 19)
#define MSTATUS_TVM (UINT64_C(1) << 20)
#define MSTATUS_TW (UINT64_C(1) << 21)
#define MSTATUS_TSR (UINT64_C(1) << 22)

#define SATP_MODE_SHIFT 60
#define SATP_SV39 8

// The CSRs that M and S mode each have a set of.
struct trap_registers {
  uint64_t tvec, scratch, epc, cause, tval, counteren, envcfg;
};

struct hart_state {
  uint64_t registers[HART_REGISTERS];
  uint64_t pc;
  enum hart_privilege privilege;
  unsigned fflags, frm;

  uint64_t mstatus;  // its writable fields only
  uint64_t medeleg, mideleg, mie, satp;
  uint64_t mip;  // what software has set; the interrupt lines add to it
  struct trap_registers machine, supervisor;
  uint64_t mcycle_offset, minstret_offset;  // from the true counts
  uint8_t pmpcfg[HART_PMP_ENTRIES];
  uint64_t pmpaddr[HART_PMP_ENTRIES];

  bool reserved;
  uint64_t reserved_address;  // physical
};
