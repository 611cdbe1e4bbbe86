// The GPU as a driver sees it: registers, command queues, an interrupt, and an aperture onto its memory.
//
// Offsets count from the GPU's base address. Registers are 32 bits wide and little-endian; an aligned 64-bit access
// takes a pair, low half first. Any other access to them, and a write to one that is read-only, gets a bus error.
// Writes are posted: they take effect in order, a link's latency later. A read waits for the round trip.
#pragma once

#include <stdint.h>

#include "models/registers/gpu_faults.h"

#define GPU_IDENTITY_VALUE 0x50565047  // "GPVP"
#define GPU_VERSION_VALUE 0x00010001   // major << 16 | minor; a minor version only adds

// Identity and shape, all read-only.
#define GPU_IDENTITY 0x000
#define GPU_VERSION 0x004
#define GPU_MEMORY_BYTES 0x008  // 64 bits
#define GPU_L2_BYTES 0x010      // 64 bits
#define GPU_SMS 0x018
#define GPU_WARP_SIZE 0x01c
#define GPU_CLOCK_KHZ 0x020
#define GPU_MEMORY_CLOCK_KHZ 0x024  // two transfers a clock, so that with the width it gives the peak bandwidth
#define GPU_MEMORY_BUS_BITS 0x028
#define GPU_SM_MAX_THREADS 0x02c
#define GPU_SM_MAX_BLOCKS 0x030
#define GPU_SM_REGISTERS 0x034
#define GPU_SM_SHARED_BYTES 0x038  // also the most that one block may have
#define GPU_BLOCK_MAX_THREADS 0x03c
#define GPU_QUEUES 0x040
#define GPU_COPY_ENGINES 0x044
#define GPU_COMPUTE_CAPABILITY 0x048  // major << 16 | minor: which of CUDA's generations the machine stands for

#define GPU_TIME_NS 0x100  // 64 bits, read-only: the clock that timestamps read

// The interrupt line is high while STATUS & ENABLE is not zero. After an acknowledge that leaves it so, it falls
// and soon rises again, for the sake of interrupt controllers that see only edges.
#define GPU_INTERRUPT_STATUS 0x200       // read-only
#define GPU_INTERRUPT_ENABLE 0x204       // 0 after reset
#define GPU_INTERRUPT_ACKNOWLEDGE 0x208  // clears the bits that are written as 1; reads as 0
#define GPU_STOPPED_QUEUES 0x20c         // read-only: bit Q is set while queue Q is stopped by an error

#define GPU_INTERRUPT_SIGNAL(queue) (1u << (queue) % 16)  // a signal command with GPU_SIGNAL_INTERRUPT has completed
#define GPU_INTERRUPT_ERROR (1u << 16)                    // a queue has stopped

// The SMs that a program's kernels may use, read as each starts. A count of 0, as after reset, or a run that leaves
// the GPU, means all of them.
#define GPU_MAX_PROGRAMS 64
#define GPU_PROGRAM_SMS(program) (0x400u + 4u * (program))
#define GPU_SM_RUN(first, count) ((first) << 16 | (count))

// Command queues. Each runs its commands one at a time and in order, independently of the others.
//
// The ring is a circle of bytes: byte N of the queue's stream of commands lies at RING_ADDRESS + N % RING_BYTES, so
// a command may wrap round the end. DOORBELL and COMPLETED count bytes of that stream, modulo 2^32.
#define GPU_MAX_QUEUES 32
#define GPU_QUEUE_STRIDE 0x100
#define GPU_QUEUE(queue) (0x1000 + GPU_QUEUE_STRIDE * (queue))

// Offsets from GPU_QUEUE(queue).
#define GPU_QUEUE_RING_ADDRESS 0x00     // 64 bits; a multiple of 8
#define GPU_QUEUE_RING_BYTES 0x08       // a power of two, from 64 bytes to 1 GiB
#define GPU_QUEUE_RING_SPACE 0x0c       // GPU_SPACE_HOST (as after reset) or GPU_SPACE_PHYSICAL
#define GPU_QUEUE_PAGE_TABLE_ROOT 0x10  // 64 bits; see page_table.h. A command reads this and the next two as it starts
#define GPU_QUEUE_ADDRESS_SPACE 0x18    // 16 bits: what the TLBs tag this queue's translations with
#define GPU_QUEUE_PROGRAM 0x1c          // 16 bits: whose work this is
#define GPU_QUEUE_DOORBELL 0x20         // how far the driver has written whole commands
#define GPU_QUEUE_COMPLETED 0x24        // read-only: how far commands have finished; the ring is free up to here
#define GPU_QUEUE_STATE 0x28            // read-only: enum gpu_queue_state
// Writing 1 ends the running command, drops the rest, and zeroes DOORBELL, COMPLETED and the error. The other
// registers keep their values. An idle or stopped queue is ready at once, a busy one when its state reads idle.
#define GPU_QUEUE_RESET 0x2c
// Read-only. An error stops the queue, with COMPLETED at the start of the command at fault, once that has drained.
#define GPU_QUEUE_ERROR 0x30          // enum gpu_error
#define GPU_QUEUE_ERROR_PC 0x38       // 64 bits; for a kernel's fault
#define GPU_QUEUE_ERROR_ADDRESS 0x40  // 64 bits
#define GPU_QUEUE_ERROR_BLOCK 0x48    // x, y and z; for a kernel's fault
#define GPU_QUEUE_ERROR_THREAD 0x54   // x, y and z

// GPU memory, by physical address, in accesses of any size. These pass by the L2 and the TLBs.
#define GPU_APERTURE 0x1000000

enum gpu_queue_state { GPU_QUEUE_IDLE, GPU_QUEUE_BUSY, GPU_QUEUE_STOPPED };

enum gpu_error {
  GPU_ERROR_NONE,
  // A kernel's faults.
  GPU_ERROR_ILLEGAL_ADDRESS,
  GPU_ERROR_MISALIGNED_ADDRESS,
  GPU_ERROR_ILLEGAL_INSTRUCTION,
  GPU_ERROR_ILLEGAL_PC,
  GPU_ERROR_STACK_OVERFLOW,
  GPU_ERROR_TRAP,
  // A driver's mistakes.
  GPU_ERROR_BAD_QUEUE = 0x20,  // the ring's registers, the doorbell or the page-table root make no sense
  GPU_ERROR_BAD_COMMAND,       // an unknown opcode, a wrong length, or a field out of range
  GPU_ERROR_LAUNCH_TOO_LARGE,  // one block needs more than an SM has
  GPU_ERROR_COPY_ADDRESS,      // a copy or a fill met an address that is not mapped, or not writable
  GPU_ERROR_HOST_BUS,          // the host's bus refused a DMA
};

// What an address in a command means.
enum gpu_space {
  GPU_SPACE_HOST,      // on the host's bus
  GPU_SPACE_VIRTUAL,   // through the queue's page table, which may lead to either memory
  GPU_SPACE_PHYSICAL,  // an offset into GPU memory
};

enum gpu_opcode {
  GPU_COMMAND_LAUNCH = 1,
  GPU_COMMAND_COPY,
  GPU_COMMAND_FILL,
  GPU_COMMAND_INVALIDATE,
  GPU_COMMAND_TIMESTAMP,
  GPU_COMMAND_SIGNAL,
  GPU_COMMAND_WAIT,
  GPU_COMMAND_CLONE,
};

#define GPU_COMMAND_ALIGNMENT 8
#define GPU_MAX_COMMAND_BYTES 8192
#define GPU_MAX_NAME_BYTES 2048
#define GPU_MAX_GRID_X 0x7fffffff
#define GPU_MAX_GRID_YZ 0xffff

// Fields called `reserved` must be zero.
struct gpu_command_header {
  uint32_t opcode;  // enum gpu_opcode
  uint32_t bytes;   // of the whole command, header included; a multiple of GPU_COMMAND_ALIGNMENT
};

// Runs a kernel (see kernel_abi.h), and completes when its last block has ended and its accesses have drained.
// The struct is followed by the arguments, at once by the name, and then by padding.
struct gpu_launch_command {
  struct gpu_command_header header;
  uint64_t entry;
  uint32_t grid_size[3];
  uint32_t block_size[3];
  uint32_t registers;           // for each thread, in 32-bit words
  uint32_t shared_bytes;        // for each block, static and dynamic together
  uint32_t stack_bytes;         // for each thread, thread-local storage included; a multiple of 16
  uint32_t thread_local_bytes;  // a multiple of 16
  // The stack pool: stack_blocks slots of gpu_stack_slot_bytes(), from a virtual address that is a multiple of 128.
  // At most that many blocks are resident at once. Both are ignored if stack_bytes is 0.
  uint64_t stack_address;
  uint32_t stack_blocks;
  uint16_t argument_bytes;  // up to KERNEL_MAX_ARGUMENT_BYTES
  uint16_t name_bytes;      // up to GPU_MAX_NAME_BYTES. The name, mangled or not, is for summaries and messages
};

static inline uint32_t gpu_launch_command_bytes(uint32_t argument_bytes, uint32_t name_bytes) {
  uint32_t bytes = (uint32_t)sizeof(struct gpu_launch_command) + argument_bytes + name_bytes;
  return (bytes + GPU_COMMAND_ALIGNMENT - 1) / GPU_COMMAND_ALIGNMENT * GPU_COMMAND_ALIGNMENT;
}

#define GPU_LAUNCH_CARVEOUT 0x1u  // `shared_carveout_bytes` applies
// Its blocks may wait for each other, so it runs with no other such launch. Software sees that they all fit at once.
#define GPU_LAUNCH_COOPERATIVE 0x2u

// May follow a launch's padding, within header.bytes. A launch without it has zeros.
struct gpu_launch_options {
  uint32_t flags;
  uint32_t priority;  // a block of a higher one is placed before any of a lower
  // How much of an SM's store is shared memory while the kernel runs there, the rest being L1; one block's need at
  // least. Without it, the kernel gets as much as its resident blocks can use.
  uint32_t shared_carveout_bytes;
  uint32_t reserved;
};

static inline uint64_t gpu_stack_slot_bytes(uint32_t block_threads, uint32_t warp_size, uint32_t stack_bytes) {
  return ((uint64_t)block_threads + warp_size - 1) / warp_size * warp_size * stack_bytes;
}

// Any alignment and length, between any two spaces. What overlapping ranges end up holding is not defined.
struct gpu_copy_command {
  struct gpu_command_header header;
  uint64_t source;
  uint64_t destination;
  uint64_t bytes;
  uint32_t source_space;  // enum gpu_space
  uint32_t destination_space;
};

// Byte N of the range gets byte N % 4 of the pattern.
struct gpu_fill_command {
  struct gpu_command_header header;
  uint64_t destination;
  uint64_t bytes;
  uint32_t destination_space;
  uint32_t pattern;
};

// May follow a copy or a fill, within header.bytes. It then covers `count` rows of its `bytes` each, and each row
// starts a pitch after the one before. A fill's pattern runs on from row to row.
struct gpu_rows {
  uint64_t count;
  uint64_t source_pitch;
  uint64_t destination_pitch;
};

// Drops an address space's translations from every TLB. Completes once the accesses that used them have drained.
struct gpu_invalidate_command {
  struct gpu_command_header header;
  uint32_t address_space;
  uint32_t reserved;
};

// Writes GPU_TIME_NS, 64 bits, to the host.
struct gpu_timestamp_command {
  struct gpu_command_header header;
  uint64_t host_address;
};

#define GPU_SIGNAL_WRITE 0x1u      // write `value`, 64 bits, to the host
#define GPU_SIGNAL_INTERRUPT 0x2u  // then raise GPU_INTERRUPT_SIGNAL(queue)

struct gpu_signal_command {
  struct gpu_command_header header;
  uint64_t host_address;
  uint64_t value;
  uint32_t flags;
  uint32_t reserved;
};

// Completes once 64 bits of the host's memory hold `value` or more. It reads them as it starts, and again whenever
// any queue has signalled to that address or this queue's doorbell is written, even with the value that it had.
struct gpu_wait_command {
  struct gpu_command_header header;
  uint64_t host_address;
  uint64_t value;
};

#define GPU_CLONE_UNTIMED 0x1u  // for studies of a bound: the pages move in no time

// Copies 4 KiB pages of GPU memory inside the DRAM, with no traffic on its bus. The addresses are physical and aligned.
struct gpu_clone_command {
  struct gpu_command_header header;
  uint64_t source;
  uint64_t destination;
  uint32_t pages;
  uint32_t flags;
};
