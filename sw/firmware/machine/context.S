// Reset, traps and the switch between threads. In the firmware, tp points to the core and mscratch is 0; in a program,
// mscratch points to the thread's trap frame.
#include "sw/firmware/machine/context.h"
#include "sw/firmware/machine/riscv.h"

#define FRAME_CORE (32 * 8)

.macro function name
  .globl \name
  .type \name, @function
  .balign 4
\name:
.endm

// Every integer register but sp.
.macro user_registers operation
  .irp n, 1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation x\n, \n * 8(sp)
  .endr
.endm

.macro kernel_registers operation, base
  \operation ra, 0(\base)
  \operation sp, 8(\base)
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11
    \operation s\n, (\n + 2) * 8(\base)
  .endr
.endm

.macro float_registers operation
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation f\n, \n * 8(a0)
  .endr
.endm

  .option arch, +d
  .section .text.reset, "ax"

function reset
  // Opens all memory to programs. A core without PMP traps instead, and goes on at the label.
  lla t0, 1f
  csrw mtvec, t0
  li t0, -1
  csrw pmpaddr0, t0
  li t0, 0x1f
  csrw pmpcfg0, t0
  .balign 4
1:
  lla t0, trap_entry
  csrw mtvec, t0
  csrw mscratch, zero
  li t0, STATUS_FLOAT_ON
  csrw mstatus, t0
  li t0, -1
  csrw mcounteren, t0
  csrw scounteren, t0
  li t0, INTERRUPT_SOFTWARE | INTERRUPT_TIMER | INTERRUPT_EXTERNAL
  beqz a0, 3f

  // The other cores sleep until there is a thread for them, and never take the timer's or a device's interrupt.
  li t0, INTERRUPT_SOFTWARE
  csrw mie, t0
2:
  wfi
  csrr t1, mip
  and t1, t1, t0
  beqz t1, 2b
3:
  csrw mie, t0
  addi t0, a0, 1
  li t1, CORE_STACK_BYTES
  mul t0, t0, t1
  lla sp, image_end
  add sp, sp, t0
  tail boot

  .text

function trap_entry
  csrrw sp, mscratch, sp
  beqz sp, 1f
  user_registers sd
  csrrw t0, mscratch, zero
  sd t0, 2 * 8(sp)
  csrr t0, mepc
  sd t0, 0(sp)
  ld tp, FRAME_CORE(sp)
  tail trap_from_user
1:
  csrrw sp, mscratch, zero
  tail trap_from_firmware

function resume_user
  mv sp, a0
  sd tp, FRAME_CORE(sp)
  ld t0, 0(sp)
  csrw mepc, t0
  sc.d zero, t0, (sp)  // drops any reservation, which may be another thread's
  csrw mscratch, sp
  user_registers ld
  ld sp, 2 * 8(sp)
  mret

function switch_context
  kernel_registers sd, a0
  kernel_registers ld, a1
  ret

function save_floats
  float_registers fsd
  frcsr t0
  sw t0, 32 * 8(a0)
  ret

function restore_floats
  float_registers fld
  lw t0, 32 * 8(a0)
  fscsr t0
  ret
