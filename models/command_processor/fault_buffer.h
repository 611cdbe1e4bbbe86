// The registers of models/registers/gpu_faults.h. The GMMU's reports become records, which go to the host by DMA, and
// the driver's replays and cancellations go to the GMMU and to the copies that wait.
#pragma once

#include "models/common/counter.h"
#include "models/common/pool.h"
#include "models/hub/requests.h"
#include "models/trace/trace.h"

// clang-format off
#define FAULT_BUFFER_COUNTERS(X) \
  X(records, "gpu.mmu.fault_records", "faults", BOTH_MODES, "Faults written to the fault buffer") \
  X(dropped, "gpu.mmu.dropped_faults", "faults", BOTH_MODES, "Faults that found the fault buffer full") \
  X(replays, "gpu.mmu.replays", "replays", BOTH_MODES, "Times the waiting accesses were told to try again")
// clang-format on
DECLARE_COUNTERS(fault_buffer, FAULT_BUFFER_COUNTERS);

struct command_processor;
struct command_queue;

struct fault_registers {
  uint64_t address, cancel_address;
  uint32_t records, put, get, counting;
};

struct fault_buffer {
  struct fault_registers registers;
  uint32_t accepted;                // counts records as PUT does; those past PUT have yet to reach the host
  struct gpu_fault_record *staged;  // laid out as the host's buffer
  struct dma write;
  bool is_writing, write_is_stale;
  struct pool orders;
  uint32_t orders_under_way;
  uint64_t order_cycle;  // when the latest arrives
  uint32_t *access_counts;
  struct fault_buffer_counters counters;
  trace_signal signal;
};

void fault_buffer_init(struct fault_buffer *buffer, const struct trace_scope *trace);
void fault_buffer_destroy(struct fault_buffer *buffer);
void fault_buffer_reset(struct fault_buffer *buffer);

bool fault_buffer_is_on(const struct fault_buffer *buffer);
// What a kernel that starts now counts its accesses in, or NULL.
uint32_t *fault_buffer_access_counts(struct fault_buffer *buffer);

bool fault_buffer_has_register(uint64_t offset);
bool fault_buffer_is_writable(uint64_t offset);
uint32_t fault_buffer_read(const struct fault_buffer *buffer, uint64_t offset);
void fault_buffer_write(struct command_processor *processor, uint64_t offset, uint32_t value, uint64_t cycle);

// Returns whether the message was for the fault buffer.
bool fault_buffer_take(struct command_processor *processor, struct message *message, uint64_t cycle);
