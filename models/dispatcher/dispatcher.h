// The block dispatcher. It takes launches from the command processor and hands their blocks to the SMs, in the order
// x, y, z and round robin over the SMs of its program's share that have room. Of several launches, the oldest of the
// highest priority that can place a block does.
//
// Not modelled: pre-emption.
#pragma once

#include "models/common/counter.h"
#include "models/common/pool.h"
#include "models/hub/requests.h"
#include "models/sm/parameters.h"
#include "models/trace/trace.h"

// clang-format off
#define DISPATCHER_PARAMETERS(X) \
  X(CYCLES, launch_cycles, "gpu.dispatcher.launch_cycles", 1000, RANGE(0, 1000000), \
    "Setting a launch up, before the kernel's time starts with its first block") \
  X(CYCLES, block_interval_cycles, "gpu.dispatcher.block_interval_cycles", 1, RANGE(1, 10000), \
    "Between the starts of two blocks") \
  X(CYCLES, latency_cycles, "gpu.dispatcher.latency_cycles", 190, RANGE(1, 100000), \
    "From the end of a block until the dispatcher knows of it")

#define DISPATCHER_COUNTERS(X) \
  X(cycles, "gpu.cycles", "cycles", BOTH_MODES, "Cycles in which any kernel was running") \
  X(kernels, "gpu.dispatcher.kernels", "launches", BOTH_MODES, "Kernels started")
// clang-format on
DECLARE_PARAMETERS(dispatcher, DISPATCHER_PARAMETERS);
DECLARE_COUNTERS(dispatcher, DISPATCHER_COUNTERS);

// The counters are up to date at each call.
struct kernel_observer {
  void (*started)(void *context, const struct launch *launch, uint64_t cycle);
  void (*ended)(void *context, const struct launch *launch, uint64_t cycle, bool completed);
  void *context;
};

struct dispatcher_setup {
  struct dispatcher_parameters parameters;
  struct gpu_parameters gpu;
  struct sm_parameters sm;
  enum simulation_mode mode;
  struct message_port commands;  // answers to the command processor
  struct message_port sms;       // to the SM that a message's destination names
  struct kernel_observer observer;
  struct trace_scope trace;
};

struct dispatcher {
  struct dispatcher_setup setup;
  struct message_queue from_commands, from_sms;
  struct running_kernel *kernels;  // by priority, then oldest first
  struct sm_resources *free;       // of each SM
  struct pool blocks;
  uint32_t next_sm;
  bool may_place;          // false once no block fits anywhere, until that can have changed
  uint64_t placing_cycle;  // the earliest for the next block
  uint64_t counted_cycle;  // how far counters.cycles reaches
  uint32_t running_kernels, resident_blocks;
  struct dispatcher_counters counters;
  trace_signal kernels_signal, blocks_signal, launch_signal;
};

void dispatcher_init(struct dispatcher *dispatcher, const struct dispatcher_setup *setup);
void dispatcher_destroy(struct dispatcher *dispatcher);

// Takes a launch, a cancellation or an SM's answer. Returns the cycle at which it will act on it.
uint64_t dispatcher_receive(struct dispatcher *dispatcher, struct message *message);
// Works from `start` up to but excluding `limit`. Returns the next cycle with work, or NEVER.
uint64_t dispatcher_run(struct dispatcher *dispatcher, uint64_t start, uint64_t limit);

// Whether a kernel is running, and nothing will happen here until one of its blocks ends.
bool dispatcher_awaits_blocks(const struct dispatcher *dispatcher);
// Brings counters.cycles up to a cycle.
void dispatcher_count_cycles(struct dispatcher *dispatcher, uint64_t cycle);
