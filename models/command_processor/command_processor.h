// The command processor: the registers and queues of models/registers/gpu.h. It fetches each queue's commands ahead
// of time, checks them, and hands them one at a time to the dispatcher, the copy engines, the GMMU or the link.
//
// A register changes as soon as it is written, so that an access never has to wait inside the caller's process. What
// the write sets in motion starts at the cycle at which it arrives.
// Not modelled: contention between queues for the processor, and the L2's part in fetching from GPU memory.
#pragma once

#include "models/command_processor/command.h"
#include "models/command_processor/fault_buffer.h"
#include "models/common/counter.h"
#include "models/common/parameter.h"
#include "models/common/pool.h"
#include "models/common/sparse_memory.h"
#include "models/trace/trace.h"

// clang-format off
#define COMMAND_PROCESSOR_PARAMETERS(X) \
  X(COUNT, queues, "gpu.commands.queues", 32, RANGE(1, GPU_MAX_QUEUES), \
    "Command queues. Each program takes one, and its streams borrow the rest") \
  X(CYCLES, decode_cycles, "gpu.commands.decode_cycles", 100, RANGE(1, 100000), "From a command's turn to its start") \
  X(COUNT, capability_major, "gpu.compute_capability.major", 7, RANGE(1, 99), \
    "The compute capability that programs are told; kernels are compiled for 7.0 whatever it is") \
  X(COUNT, capability_minor, "gpu.compute_capability.minor", 0, RANGE(0, 9), "The digit after its point")

#define COMMAND_PROCESSOR_COUNTERS(X) \
  X(commands, "gpu.commands.completed", "commands", BOTH_MODES, "Commands completed") \
  X(errors, "gpu.commands.errors", "errors", BOTH_MODES, "Faults and bad commands that stopped a queue") \
  X(interrupts, "gpu.commands.interrupts", "interrupts", BOTH_MODES, "Causes of an interrupt, enabled or not")
// clang-format on
DECLARE_PARAMETERS(command_processor, COMMAND_PROCESSOR_PARAMETERS);
DECLARE_COUNTERS(command_processor, COMMAND_PROCESSOR_COUNTERS);

#define PREFETCH_BYTES (2u * GPU_MAX_COMMAND_BYTES)
#define SHAPE_REGISTERS (GPU_COMPUTE_CAPABILITY / 4 + 1)
#define ADDRESS_SPACES 0x10000u

struct command_processor_hooks {
  // One line on what the guest did wrong.
  void (*report)(void *context, const char *text);
  // Turns a kernel's name into what a user should read, in a buffer of `capacity` bytes.
  void (*present_name)(char *name, size_t capacity);
  void *context;
};

struct command_processor_setup {
  struct command_processor_parameters parameters;
  struct gpu_parameters gpu;
  uint32_t shape[SHAPE_REGISTERS];  // the read-only registers from GPU_IDENTITY up
  uint64_t interrupt_cycles;        // for an interrupt to cross the link
  struct sparse_memory *memory;
  struct message_port dispatcher, copy_engines, ring, link;
  struct command_processor_hooks hooks;
  struct trace_scope trace;
};

struct queue_registers {
  uint64_t ring_address, page_table_root;
  uint32_t ring_bytes, ring_space, address_space, program;
  uint32_t doorbell, completed;
  enum gpu_error error;
  struct fault fault;
};

// Positions count bytes of the stream, as the doorbell does: completed <= fetched <= announced <= doorbell.
struct queue_fetch {
  uint32_t announced;  // the latest doorbell to have arrived
  uint32_t fetched;
  bool under_way, is_stale;
  struct dma request;
  struct outcome failure;  // held back until the commands before it have run
  uint8_t bytes[PREFETCH_BYTES];
};

struct command_queue {
  struct queue_registers registers;
  uint32_t index;
  uint32_t resets;          // tells a doorbell from before the latest reset
  uint64_t doorbell_cycle;  // when the latest write arrives
  bool running;
  bool abandoned;  // the running command is from before a reset
  bool cancel_sent;
  bool must_look_again;     // what a wait has read, or is reading, may be out of date
  bool awaits_turn;         // a cooperative launch, behind another
  uint32_t unanswered;      // the command's request, and its cancellation
  uint32_t awaited_copies;  // of an invalidation: the queues whose copies may still use the old translations
  struct outcome outcome;
  struct message cancel;
  uint64_t value;  // that a signal or a timestamp is writing, or a wait has read
  trace_signal command_signal, completed_signal;
  union {
    struct message message;
    struct dma dma;
    struct copy_job copy;
    struct launch_job launch;
  } request;
  char name[2 * GPU_MAX_NAME_BYTES];
  union command command;
  struct queue_fetch fetch;
};

struct interrupt {
  uint32_t status, enable;
  uint64_t high_from;  // the cycle from which the host sees the line high, or NEVER
};

struct command_processor {
  struct command_processor_setup setup;
  struct command_queue *queues;
  struct interrupt interrupt;
  struct fault_buffer faults;
  struct message_queue inbox;
  struct pool doorbells;
  uint64_t launches;
  uint32_t program_sms[GPU_MAX_PROGRAMS];
  // After a reset no command starts until the TLBs have dropped every address space that was ever used.
  bool must_flush, flush_under_way;
  struct message flush;
  uint8_t *used_address_spaces;  // a flag for each
  struct command_processor_counters counters;
};

void command_processor_init(struct command_processor *processor, const struct command_processor_setup *setup);
void command_processor_destroy(struct command_processor *processor);

// Takes the answer to one of its requests.
void command_processor_receive(struct command_processor *processor, struct message *message);
// Works from `start` up to but excluding `limit`. Returns the next cycle with work, or NEVER.
uint64_t command_processor_run(struct command_processor *processor, uint64_t start, uint64_t limit);
// The same cycle, which a register write or a reset can bring forward.
uint64_t command_processor_next_cycle(const struct command_processor *processor);

// Whether nothing will happen here until a kernel ends or the host acts.
bool command_processor_awaits_only_kernels(const struct command_processor *processor);

uint64_t command_processor_time_ns(const struct command_processor *processor, uint64_t cycle);

void command_processor_ring_doorbell(struct command_processor *processor, struct command_queue *queue,
                                     uint32_t position, uint64_t cycle);
void command_processor_reset_queue(struct command_processor *processor, struct command_queue *queue, uint64_t cycle);
void command_processor_reset(struct command_processor *processor, uint64_t cycle);
// Call it once the interrupt's status or enable has changed.
void command_processor_update_line(struct command_processor *processor, uint64_t cycle);
void command_processor_raise_interrupt(struct command_processor *processor, uint32_t cause, uint64_t cycle);
// Call it once what the queue waits for may have happened.
void command_processor_advance_queue(struct command_processor *processor, struct command_queue *queue, uint64_t cycle);
