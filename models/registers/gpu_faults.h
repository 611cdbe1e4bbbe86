// The GPU's fault buffer and access counters, which demand paging needs. See gpu.h for the rules of registers.
//
// While the buffer is off, an access that the page tables do not allow is an error. A command that starts while it is
// on waits instead, and the GPU writes a record. A faulting warp waits while the others run, and a faulting copy gives
// up its engine. The driver mends the page tables and asks for a replay, or cancels the access. An entry that becomes
// valid, or only gains GPU_PAGE_WRITABLE, needs no invalidation. Instruction fetches never wait.
#pragma once

#include <stdint.h>

#define GPU_INTERRUPT_FAULT (1u << 17)  // PUT has advanced

// The buffer is a circle of records on the host's bus: record N lies in slot N % RECORDS. PUT and GET count records,
// modulo 2^32. A page is recorded once between two replays, and again if a write follows a read. A fault that finds
// the buffer full is not recorded, and comes again at the next replay.
#define GPU_FAULT_BUFFER_ADDRESS 0x300  // 64 bits
// A power of two up to GPU_FAULT_MAX_RECORDS; anything else turns the buffer off. A write zeroes PUT and GET.
#define GPU_FAULT_BUFFER_RECORDS 0x308
#define GPU_FAULT_PUT 0x30c     // read-only: how many records have arrived in the buffer
#define GPU_FAULT_GET 0x310     // how many the driver is done with
#define GPU_FAULT_REPLAY 0x314  // writing 1 makes every waiting access try again; reads as 0
// Writing an address space ends its accesses that wait on the 4 KiB page at CANCEL_ADDRESS, with the error that they
// would have had with the buffer off. One that is being replayed just then is missed, and faults again. Reads as 0.
#define GPU_FAULT_CANCEL 0x318
#define GPU_FAULT_CANCEL_ADDRESS 0x320  // 64 bits

#define GPU_FAULT_MAX_RECORDS 0x10000

#define GPU_FAULT_WRITE 0x1u  // a store or an atomic
#define GPU_FAULT_COPY 0x2u   // by a copy or a fill, rather than a kernel

struct gpu_fault_record {
  uint64_t address;  // virtual
  uint64_t time_ns;  // as GPU_TIME_NS
  uint16_t address_space;
  uint16_t program;
  uint16_t flags;
  uint16_t sm;  // for a kernel's fault
  uint64_t reserved;
};

// Kernels that start while this is 1 count their warps' accesses to each 2 MiB of virtual addresses.
#define GPU_ACCESS_COUNTING 0x328
// The counts: read-only, 32 bits each, wrapping. Pages share a counter only if they are 128 GiB apart, or by chance if
// they are of different address spaces.
#define GPU_ACCESS_COUNTERS 0x100000
#define GPU_ACCESS_COUNTER_COUNT 0x10000u

static inline uint32_t gpu_access_counter(uint16_t address_space, uint64_t address) {
  return ((uint32_t)(address >> 21) + address_space * 0x9e37u) % GPU_ACCESS_COUNTER_COUNT;
}
