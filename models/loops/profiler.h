// The inside of the profiler. A position is a count of the thread's instructions since its start.
#pragma once

#include "models/hart/operands.h"
#include "models/loops/profile.h"

enum { REGISTER_COUNT = 64, RECENT_ITERATIONS = 8, RECENT_CALLS = 64 };

struct running_loop {
  uint32_t profile, invocation, frame;
  uint64_t start_position, start_cycle, iterations;
  uint64_t iteration_starts[RECENT_ITERATIONS];  // by the iteration's number, round and round

  // Of the present iteration, while sampling.
  uint64_t read_registers;  // those used before it wrote them
  uint64_t first_reads[REGISTER_COUNT];
  uint32_t lines[2];         // loaded and stored
  uint64_t serial_position;  // from which it could not be speculative; 0 if there is none
  // At its start.
  uint64_t values[REGISTER_COUNT], chain_depths[REGISTER_COUNT], changes[REGISTER_COUNT];

  struct {
    uint64_t position, pc;
  } calls[RECENT_CALLS];  // that its own function made
  uint64_t call_count;
};

struct register_history {
  uint64_t written, used;  // positions; `used` is that of a read, or of a write that ignored the old value
  uint64_t chain_depth;    // the longest chain of dependent instructions that led to its value
};

struct profiler {
  struct profile_setup setup;
  struct profile profile;
  struct tracker tracker;
  struct hart *core;  // that the thread is on
  uint64_t position, cycle;
  ARRAY(struct running_loop) running;
  size_t running_slots;  // the most that it has held

  uint64_t burst_start;  // NEVER between bursts
  struct register_history registers[REGISTER_COUNT + 1];
  struct shadow_memory *memory;
};

static inline uint64_t iteration_start(const struct running_loop *running, uint64_t iterations_back) {
  return running->iteration_starts[(running->iterations - 1 - iterations_back) % RECENT_ITERATIONS];
}

// dependences.c
struct shadow_memory *shadow_memory_create(void);
// An instruction that is about to retire, in a burst. `address` is that of its access, if it makes one.
void note_instruction(struct profiler *profiler, uint64_t pc, const struct isa_instruction *instruction,
                      struct operands operands, uint64_t address);
void note_serial_instruction(struct profiler *profiler);
// In a burst, between two iterations.
void note_iteration_end(struct profiler *profiler, struct running_loop *running);
void note_iteration_start(struct profiler *profiler, struct running_loop *running);
struct memory_dependence *find_dependence(struct loop_profile *profile, uint64_t load_pc);
void add_producer(struct memory_dependence *dependence, uint64_t pc);
