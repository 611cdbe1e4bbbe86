// A region: the stretch of a chosen invocation for which several cores work on it. This is the inside of the unit.
//
// Threads form a ring, in order of iteration. Each is speculative until its predecessor's commit reaches it. It is then
// checked, empties its write buffer, and is safe: it works on memory itself, and cannot be squashed.
#pragma once

#include "models/hart/core.h"
#include "models/tls/accumulation.h"
#include "models/tls/line_buffer.h"
#include "models/tls/tls.h"

enum { REGISTERS = 64, MOST_SAVES = 64 };

static inline uint64_t register_bit(unsigned index) { return index < REGISTERS ? UINT64_C(1) << index : 0; }

// A choice, made ready to run.
struct speculated_loop {
  const struct tls_choice *choice;
  struct loop loop;
  struct products *products;
  uint64_t predicted_registers;
  uint64_t strides[REGISTERS], latest_strides[REGISTERS];
  uint32_t context;
  uint64_t invocations_seen;
  size_t next_span;
};

// Where a thread stands, against the loop's own frame.
struct position {
  int64_t call_depth;
  uint64_t loop_sp;
};
enum place { PLACE_WITHIN, PLACE_HEADER, PLACE_OUTSIDE };
// Follows an instruction that has retired from `pc`.
enum place position_move(struct position *position, struct code *code, uint32_t loop, uint64_t pc,
                         const struct hart_state *state);

// What a thread has told the later ones. A register that is `pending` holds a partial result.
struct outbox {
  struct products unsent;
  uint64_t pending;
  uint64_t values[REGISTERS];
  uint8_t accumulations[REGISTERS];
  uint64_t register_cycles[REGISTERS], channel_cycles[TLS_MOST_CHANNELS];
};

// A pending register that has been stored on the stack. Those bytes are put right when the thread becomes safe.
struct save {
  uint64_t address;
  uint64_t partial;
  uint8_t index, accumulation;
  uint8_t live_bytes;  // a mask of those not stored over since
};

// In the waveform's order.
enum thread_state {
  THREAD_NONE,
  THREAD_SPECULATIVE,
  THREAD_SAFE,
  THREAD_AWAITS_VALUE,
  THREAD_AWAITS_TURN,
  THREAD_SQUASHED
};

enum thread_ending { ENDING_NONE, ENDING_ITERATION, ENDING_EXIT, ENDING_ALONE };

struct thread {
  struct region *region;
  struct hart *hart;  // a core's speculative context: registers of its own, on the core's caches
  uint32_t core;
  enum thread_state state;
  enum thread_ending ending;
  bool is_safe;
  bool is_parked;  // it waits, and does not know until when
  bool is_doomed;  // it has made some use of a saved register's bytes
  struct position position;
  uint64_t iteration;
  uint64_t start_cycle, waited_cycles, accounted_cycle;

  uint64_t pending;  // registers whose inherited values it has not taken
  uint8_t accumulations[REGISTERS];
  uint64_t assumed;  // those that it has taken, from a guess or an outbox
  uint64_t assumed_values[REGISTERS];
  struct outbox outbox;

  struct line_buffer writes, reads;
  struct save saves[MOST_SAVES];
  uint32_t save_count;

  // Of the instruction under way.
  unsigned destination, saved_register, restored_register;
  enum accumulation accumulation;
  const struct save *restored;
};

struct core_signals {
  trace_signal state, iteration;
};

struct region {
  const struct tls_setup *setup;
  struct tls_counters *counters;
  struct thread *threads;  // one for each core
  struct core_signals *signals;
  struct hart *mapped_owner;  // whose translations the contexts hold, and as of when
  uint64_t mapped_generation;

  struct hart *owner;  // NULL between regions
  struct speculated_loop *loop;
  struct thread **ring;
  uint32_t ring_size, oldest, living;
  struct outbox committed;  // the true registers at the oldest thread's start
  uint64_t commit_cycle;    // when that thread hears of it
  uint64_t next_iteration;
  struct position end_position;
};

// The thread that is `age` after the oldest.
static inline struct thread *region_thread(const struct region *region, uint32_t age) {
  uint32_t slot = region->oldest + age;
  return region->ring[slot < region->ring_size ? slot : slot - region->ring_size];
}

static inline uint32_t region_age(const struct region *region, const struct thread *thread) {
  return (uint32_t)(thread->iteration - region_thread(region, 0)->iteration);
}

// region.c
void region_init(struct region *region, const struct tls_setup *setup, struct tls_counters *counters);
void region_destroy(struct region *region);
// The owner stands at the loop's header. False if no other core is free.
bool region_begin(struct region *region, struct hart *owner, struct speculated_loop *loop, struct position position);
// Runs up to the limit or the region's end. The owner then has the state of the thread that ended it.
enum thread_ending region_run(struct region *region, uint64_t limit_cycle);
// Restarts the thread of this age, and drops the later ones.
void region_squash(struct region *region, uint32_t age, uint64_t cycle);
// Until thread_wait_until() says how long.
void thread_park(struct thread *thread, enum thread_state state);
void thread_wait_until(struct thread *thread, uint64_t cycle);

// forwarding.c
bool thread_admits(void *context, const struct isa_instruction *instruction, struct operands operands);
void thread_note_result(struct thread *thread);
// Sends all that it has not yet, but for what it may still produce.
void thread_send(struct thread *thread, struct products to_come);
bool thread_assumed_rightly(const struct thread *thread);
void thread_take_true_registers(struct thread *thread);

// versions.c
void thread_access(void *context, uint64_t address, uint8_t *memory, void *data, unsigned bytes, bool writes);
void thread_drain(struct thread *thread);
