// The registers of a thread, as context.S saves and restores them.
#pragma once

#define CORE_STACK_BYTES 0x4000

#ifndef __ASSEMBLER__

#include <stdint.h>

// In the order of Linux's signal frame, with the PC in the place of x0.
struct user_registers {
  uint64_t pc, ra, sp, gp, tp, t0_to_t2[3], s0_to_s1[2], a[8], s2_to_s11[10], t3_to_t6[4];
};

// It lies at the top of the thread's kernel stack.
struct trap_frame {
  struct user_registers registers;
  struct core *core;
};

// The firmware leaves these alone, so they move only when the core changes thread.
struct float_registers {
  uint64_t f[32];
  uint32_t fcsr;
};

struct kernel_context {
  uint64_t ra, sp, s[12];
};

// The next trap saves the registers in the same frame, and calls trap_from_user.
_Noreturn void resume_user(struct trap_frame *frame);
void switch_context(struct kernel_context *from, const struct kernel_context *to);
void save_floats(struct float_registers *registers);
void restore_floats(const struct float_registers *registers);

// What the assembly calls.
struct boot_block;
_Noreturn void boot(uint64_t hart, const void *device_tree, const struct boot_block *block);
_Noreturn void trap_from_user(void);
_Noreturn void trap_from_firmware(void);

#endif
