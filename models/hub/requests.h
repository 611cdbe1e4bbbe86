// What the blocks of the GPU's front end ask of one another. Each request starts with a message, travels as one, and
// is answered exactly once.
#pragma once

#include "models/message/message.h"
#include "models/registers/gpu.h"

// These never enter the rings, and are numbered apart from enum message_kind.
enum hub_message_kind {
  MESSAGE_DMA = 0x80,  // to the link: a struct dma
  MESSAGE_LAUNCH,      // to the dispatcher: a struct launch_job
  MESSAGE_COPY,        // to the copy engines: a struct copy_job
  MESSAGE_CANCEL,      // to either: end early the job that has this tag, if it is still there
  MESSAGE_TIMER,       // from a block to itself
  MESSAGE_DOORBELL,    // from a register write to the command processor
};

// One access to the host's bus, at message.address. The reply's `failed` says whether the bus refused it.
struct dma {
  struct message message;
  uint8_t *data;
  uint32_t bytes;
  bool is_write;
};

struct dma dma_request(uint64_t address, void *data, uint32_t bytes, bool is_write);

// How a command ended.
struct outcome {
  enum gpu_error error;
  struct fault fault;  // only the address, unless a kernel faulted
  char problem[200];   // in words, for the user
};

// Notes an error, unless the outcome already has one. Returns false, for the caller to pass on.
__attribute__((format(printf, 4, 5))) bool outcome_fail(struct outcome *outcome, enum gpu_error error, uint64_t address,
                                                        const char *problem, ...);

struct launch_job {
  struct message message;
  struct outcome *outcome;
  uint64_t stack_address;
  uint32_t stack_blocks;
  uint32_t sm_run;  // as GPU_PROGRAM_SMS holds it
  struct launch launch;
};

struct copy_range {
  uint64_t address;
  enum gpu_space space;
};

// A copy, or a fill. The message carries its address space and program.
struct copy_job {
  struct message message;
  struct outcome *outcome;
  struct copy_range source, destination;
  uint64_t bytes;      // in all
  uint64_t row_bytes;  // 0 if they are all one row
  uint64_t source_pitch, destination_pitch;
  uint64_t page_table_root;
  bool is_fill;
  bool is_clone, is_untimed;  // as struct gpu_clone_command has them
  uint32_t pattern;
  // A job that waits on faults comes back at one, to be sent again after a replay.
  bool waits_on_faults, faulted, was_replayed;
  uint64_t fault_address;
  uint64_t resume_bytes;  // all before this is done
};
