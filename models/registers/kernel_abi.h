// What code that runs on an SM can rely on.
//
// A kernel is an ordinary lp64d function, `void kernel(const void *arguments)`. A thread starts with
//   a0 = KERNEL_ARGUMENT_WINDOW
//   sp = tp = KERNEL_STACK_WINDOW + stack_bytes - thread_local_bytes   (thread-local storage is not initialised)
//   ra = KERNEL_EXIT_ADDRESS, where a jump ends the thread
// and every other register undefined, gp included. Accesses must be aligned to their size. `ebreak` aborts the
// kernel. The dynamic rounding mode is always to nearest, and no floating-point flags accrue.
#pragma once

// The windows lie where no process has memory, and within reach of one `lui`.
#define KERNEL_WINDOW_BYTES 0x10000000
#define KERNEL_SHARED_WINDOW 0xffffffffc0000000    // the block's shared memory, from its first byte
#define KERNEL_STACK_WINDOW 0xffffffffd0000000     // the thread's own stack, from its lowest byte
#define KERNEL_ARGUMENT_WINDOW 0xffffffffe0000000  // the launch's arguments, read-only
#define KERNEL_EXIT_ADDRESS 0xfffffffff0000000

#define KERNEL_MAX_ARGUMENT_BYTES 4096

// As on Volta, an SM hands out a warp's registers, and a block's shared memory, in units of these sizes.
#define KERNEL_REGISTER_UNIT 256
#define KERNEL_SHARED_UNIT_BYTES 256

// Read-only CSRs, beside `cycle` (the SM's clock). The Y and Z of a triple follow its X.
#define KERNEL_CSR_THREAD_INDEX_X 0xcc0
#define KERNEL_CSR_BLOCK_INDEX_X 0xcc3
#define KERNEL_CSR_BLOCK_SIZE_X 0xcc6
#define KERNEL_CSR_GRID_SIZE_X 0xcc9
#define KERNEL_CSR_LANE 0xccc
#define KERNEL_CSR_WARP_SIZE 0xccd
#define KERNEL_CSR_SM 0xcce

// Custom instructions, for `.insn`.
//
//   barrier         .insn r KERNEL_OPCODE_WARP, 0, 0, x0, x0, x0    waits for every living thread of the block
//   volatile load   .insn i KERNEL_OPCODE_VOLATILE_LOAD, F, rd, offset(rs1)      F is the funct3 of lb ... lwu
//   volatile store  .insn s KERNEL_OPCODE_VOLATILE_STORE, F, rs2, offset(rs1)    F is the funct3 of sb ... sd
//   atomic          .insn r 0x2f, W, FUNCT5 << 2, rd, rs1, rs2                   W is 2 for 32 bits, 3 for 64
//
// Volatile accesses bypass L1 and take effect at their ordering point, as atomics do. All use integer registers.
#define KERNEL_OPCODE_WARP 0x0b
#define KERNEL_OPCODE_VOLATILE_LOAD 0x2b
#define KERNEL_OPCODE_VOLATILE_STORE 0x5b

#define KERNEL_ATOMIC_COMPARE_AND_SWAP 0x05  // Zacas's amocas: rd holds the expected value, and gets the old one
#define KERNEL_ATOMIC_FLOAT_ADD 0x1d         // rs2 and rd hold the bits of a float or a double
#define KERNEL_ATOMIC_INCREMENT 0x1e         // old >= rs2 ? 0 : old + 1, unsigned
#define KERNEL_ATOMIC_DECREMENT 0x1f         // old == 0 || old > rs2 ? rs2 : old - 1, unsigned
