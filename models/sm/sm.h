// A streaming multiprocessor: warps, their schedulers, shared memory, an L1 and a TLB.
//
// It takes blocks from the dispatcher over `control`, and reaches the L2, the GMMU and the host over `ring`.
// Not modelled: instruction fetch, register banks and operand collectors.
#pragma once

#include "models/common/sparse_memory.h"
#include "models/message/message.h"
#include "models/sm/counters.h"
#include "models/sm/parameters.h"
#include "models/trace/trace.h"

// The host's vector instructions that run the lanes. All give the same results.
enum vector_level { VECTOR_PORTABLE, VECTOR_AVX2, VECTOR_AVX512 };
enum vector_level best_vector_level(void);

// What the SMs of one GPU share for economy: decoded code, and storage for registers and messages.
struct sm_commons;
struct sm_commons *sm_commons_create(const struct gpu_parameters *gpu, const struct sm_parameters *parameters,
                                     enum simulation_mode mode, struct sparse_memory *memory, enum vector_level level);
// Before the first of its SMs. A scheme of atomics that uses mutexes needs this; for any other, `holders` is NULL.
struct mutex_holders;
void sm_commons_use_mutexes(struct sm_commons *commons, struct mutex_holders *holders);
// After the last of its SMs.
void sm_commons_destroy(struct sm_commons *commons);

struct sm;
struct sm *sm_create(struct sm_commons *commons, uint32_t index, struct message_port ring, struct message_port control,
                     const struct trace_scope *trace);
void sm_destroy(struct sm *sm);

// Takes a request or a reply from either port, to be handled at its cycle.
void sm_receive(struct sm *sm, struct message *message);
// Runs from `start` up to but excluding `limit`. Returns the next cycle with work, or NEVER.
uint64_t sm_run(struct sm *sm, uint64_t start, uint64_t limit);

// Goes on in `at` from a cycle, with the warps that are running. All the SMs of a GPU must do so together.
void sm_start_timing(struct sm *sm, uint64_t cycle);

// A wait is counted when it ends. For a run that is cut short, this counts those still going on, up to `cycle`.
void sm_count_waits(struct sm *sm, uint64_t cycle);
const struct sm_counters *sm_counters(const struct sm *sm);
const struct sm_stall_counters *sm_stall_counters(const struct sm *sm);
const struct sm_arithmetic_counters *sm_arithmetic_counters(const struct sm *sm);

// Where some lanes of a living warp stand. A warp whose lanes have parted gives one report for each part.
struct warp_report {
  const char *kernel;
  uint32_t sm;
  uint32_t block_index[3];
  uint32_t warp;  // within its block
  uint64_t lanes;
  uint64_t pc;
  const char *state;  // "running", "spinning", "at a barrier", "waiting for memory", ...
};
void sm_report_warps(const struct sm *sm, void (*report)(void *context, const struct warp_report *), void *context);

// Whether no warp here can get anywhere unless someone else changes memory: each is at a barrier, or has been seen
// to go round a loop that changes nothing. True of an SM with no warps.
bool sm_is_stuck(const struct sm *sm);
// Tells the SMs that memory may have changed from outside, so that no warp counts as stuck until it is seen again.
void sm_commons_note_change(struct sm_commons *commons);
