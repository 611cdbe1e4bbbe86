// The loop profiler. It times every invocation of every loop of a program's main thread, and in bursts it also follows
// each value from one iteration into the next. Places within an iteration are counted in instructions.
#pragma once

#include "models/loops/tracker.h"
#include "models/tls/parameters.h"

enum { MOST_PRODUCERS = 8 };

// Sums, over the sampled iterations that used a value from a recent one.
struct dependence_sums {
  uint64_t iterations;
  uint64_t stall;  // how much later in its iteration the value is made than it is used, plus the latency
  uint64_t chain;  // the same, counting only the instructions that depend on one another
  uint64_t waste;  // the work that a squash would lose, where the use would come first
};

struct memory_dependence {
  uint64_t load_pc;
  uint64_t producers[MOST_PRODUCERS];  // the loop's own stores and calls that made the value
  uint32_t producer_count;
  struct dependence_sums sums;
  // Of the latest iteration that had it.
  uint64_t iteration_start, stall, waste, chain_depth;
};

struct register_dependence {
  struct dependence_sums sums;
  uint64_t surprises;  // iterations in which its change was not the stride
  uint64_t stride;
};

// One loop, under one calling context and one enclosing loop. Together these form the loop tree.
struct loop_profile {
  uint32_t loop, context;
  uint32_t parent, first_child, next_sibling;  // 0 is the program itself
  uint64_t invocations, iterations, instructions, cycles;

  // Only iterations that follow a sampled one count as sampled.
  uint64_t sampled_iterations, sampled_instructions;
  uint64_t serial_instructions;           // of those: after a buffer has filled, or in an iteration that must run alone
  struct register_dependence *registers;  // 64, or NULL
  ARRAY(struct memory_dependence) loads;
};

// In order of their beginnings.
struct invocation {
  uint32_t profile;
  uint32_t parent;  // the one around it; 0 is the program itself
  uint64_t iterations, instructions, cycles;
};

struct profile_setup {
  struct tls_parameters parameters;
  struct hart *const *cores;
  uint32_t core_count;
  struct code *code;  // must outlive the profiler
  bool samples_all, keeps_invocations;
};

struct profile {
  ARRAY(struct loop_profile) loops;  // a parent comes before its children
  ARRAY(struct invocation) invocations;
  bool has_too_many_invocations;  // so that none were kept
  const struct context *contexts;
};

#define PROFILE_MOST_INVOCATIONS 50000000

struct profiler *profiler_create(const struct profile_setup *setup);
void profiler_destroy(struct profiler *profiler);
// Once the run has ended. The result lasts as long as the profiler.
const struct profile *profiler_finish(struct profiler *profiler);

// Adds one profile's figures to another's. Release a sum with loop_profile_destroy().
void loop_profile_add(struct loop_profile *sum, const struct loop_profile *part);
void loop_profile_destroy(struct loop_profile *profile);
