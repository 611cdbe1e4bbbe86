// Runs the profiled thread, and keeps the loop tree.
#include <stdlib.h>

#include "models/hart/core.h"
#include "models/loops/flow_graph.h"
#include "models/loops/profiler.h"
#include "models/tls/accumulation.h"

// Sampling is some thirty times slower than the fast loop. The first burst is long, so that a short run is seen whole.
enum { FIRST_BURST_INSTRUCTIONS = 1 << 20, BURST_INSTRUCTIONS = 1 << 17, BURST_PERIOD_INSTRUCTIONS = 1 << 21 };

static uint32_t find_child(struct profile *profile, uint32_t parent, uint32_t loop, uint32_t context) {
  const struct loop_profile *loops = profile->loops.items;
  for (uint32_t child = loops[parent].first_child; child; child = loops[child].next_sibling) {
    if (loops[child].loop == loop && loops[child].context == context) return child;
  }
  const struct loop_profile added = {loop, context, parent, .next_sibling = loops[parent].first_child};
  ARRAY_ADD(profile->loops, added);
  return profile->loops.items[parent].first_child = (uint32_t)profile->loops.count - 1;
}

static struct running_loop *innermost(const struct profiler *profiler) {
  return profiler->running.count ? &profiler->running.items[profiler->running.count - 1] : NULL;
}

static void start_iteration(struct profiler *profiler, struct running_loop *running) {
  running->iteration_starts[running->iterations++ % RECENT_ITERATIONS] = profiler->position;
  if (profiler->burst_start != NEVER) note_iteration_start(profiler, running);
}

static uint32_t add_invocation(struct profiler *profiler, struct invocation invocation) {
  struct profile *profile = &profiler->profile;
  profile->has_too_many_invocations |= profile->invocations.count == PROFILE_MOST_INVOCATIONS;
  if (!profiler->setup.keeps_invocations || profile->has_too_many_invocations) return 0;
  ARRAY_ADD(profile->invocations, invocation);
  return (uint32_t)profile->invocations.count - 1;
}

static void begin_invocation(void *context, uint32_t loop, uint32_t calling_context) {
  struct profiler *profiler = context;
  const struct running_loop *outer = innermost(profiler);
  uint32_t profile = find_child(&profiler->profile, outer ? outer->profile : 0, loop, calling_context);
  uint32_t invocation = add_invocation(profiler, (struct invocation){profile, .parent = outer ? outer->invocation : 0});
  // A slot is large, so one that has been used is not cleared.
  if (profiler->running.count < profiler->running_slots) {
    profiler->running.count++;
  } else {
    ARRAY_ADD(profiler->running, (struct running_loop){0});
    profiler->running_slots++;
  }
  struct running_loop *running = innermost(profiler);
  running->profile = profile;
  running->invocation = invocation;
  running->frame = (uint32_t)profiler->tracker.frames.count - 1;
  running->start_position = profiler->position;
  running->start_cycle = profiler->cycle;
  running->iterations = running->call_count = 0;
  start_iteration(profiler, running);
}

static void iterate(void *context) {
  struct profiler *profiler = context;
  if (profiler->burst_start != NEVER) note_iteration_end(profiler, innermost(profiler));
  start_iteration(profiler, innermost(profiler));
}

static void end_invocation(void *context) {
  struct profiler *profiler = context;
  const struct running_loop *running = &profiler->running.items[--profiler->running.count];
  struct loop_profile *profile = &profiler->profile.loops.items[running->profile];
  uint64_t instructions = profiler->position - running->start_position, cycles = profiler->cycle - running->start_cycle;
  profile->invocations++;
  profile->iterations += running->iterations;
  profile->instructions += instructions;
  profile->cycles += cycles;
  if (!running->invocation) return;
  struct invocation *invocation = &profiler->profile.invocations.items[running->invocation];
  *invocation = (struct invocation){invocation->profile, invocation->parent, running->iterations, instructions, cycles};
}

static void update_burst(struct profiler *profiler) {
  uint64_t position = profiler->position;
  bool samples = profiler->setup.samples_all || position < FIRST_BURST_INSTRUCTIONS ||
                 position % BURST_PERIOD_INSTRUCTIONS < BURST_INSTRUCTIONS;
  profiler->burst_start = samples ? earlier(profiler->burst_start, position) : NEVER;
}

// Up to the first taken jump. False if the next instruction is not for the fast loop.
static bool run_quickly(struct profiler *profiler, struct hart *hart) {
  uint64_t pc = hart->state.pc, before = hart->counters.instructions;
  bool jumped = run_fast_loop(hart, 0);
  for (uint64_t left = hart->counters.instructions - before; left; left--) {
    const struct site *site = code_site(profiler->setup.code, pc);
    tracker_arrive(&profiler->tracker, site);
    tracker_depart(&profiler->tracker, site, pc, hart->state.registers[REGISTER_SP]);
    pc += site->length;
    profiler->position++;
    profiler->cycle++;
  }
  return jumped;
}

struct seen_instruction {
  const struct hart *hart;
  struct isa_instruction instruction;
  struct operands operands;
  uint64_t address;
};

static bool look(void *context, const struct isa_instruction *instruction, struct operands operands) {
  struct seen_instruction *seen = context;
  seen->instruction = *instruction;
  seen->operands = operands;
  seen->address = seen->hart->state.registers[operands.rs1] + (uint64_t)instruction->immediate;
  return !must_run_alone(instruction);
}

// False if the instruction may have trapped.
static bool step(struct profiler *profiler, struct hart *hart, enum hart_stop *stop) {
  uint64_t pc = hart->state.pc, before = hart->counters.instructions;
  const struct site *site = code_site(profiler->setup.code, pc);
  struct seen_instruction seen = {.hart = hart};
  tracker_arrive(&profiler->tracker, site);
  bool is_plain = attempt_instruction(hart, look, &seen) == ATTEMPT_RETIRED;
  if (!is_plain) {
    note_serial_instruction(profiler);
    *stop = step_instruction(hart);
  } else if (profiler->burst_start != NEVER) {
    note_instruction(profiler, pc, &seen.instruction, seen.operands, seen.address);
  }
  if (hart->counters.instructions == before) return false;
  tracker_depart(&profiler->tracker, site, pc, hart->state.registers[REGISTER_SP]);
  profiler->position++;
  return is_plain;
}

static bool follow(void *context, struct hart *hart, uint64_t limit_cycle, enum hart_stop *stop) {
  struct profiler *profiler = context;
  if (interrupt_to_take(hart) || !tracker_follows(&profiler->tracker, hart)) return false;
  profiler->core = hart;
  bool goes_on = true;
  do {
    update_burst(profiler);
    profiler->cycle = hart->cycle;
    // Only in lt does each instruction of a stretch have a known cycle.
    if (profiler->burst_start == NEVER && !hart->timed && run_quickly(profiler, hart)) continue;
    goes_on = step(profiler, hart, stop);
  } while (goes_on && hart->cycle < limit_cycle);
  return true;
}

struct profiler *profiler_create(const struct profile_setup *setup) {
  struct profiler *profiler = allocate(1, sizeof *profiler);
  profiler->setup = *setup;
  profiler->position = 1;  // so that 0 is before everything
  profiler->burst_start = NEVER;
  profiler->memory = shadow_memory_create();
  ARRAY_ADD(profiler->profile.loops, (struct loop_profile){0});
  ARRAY_ADD(profiler->profile.invocations, (struct invocation){0});
  tracker_init(&profiler->tracker, setup->code,
               (struct loop_observer){begin_invocation, iterate, end_invocation, profiler});
  for (uint32_t id = 0; id < setup->core_count; id++) {
    hart_set_follower(setup->cores[id], (struct hart_follower){follow, profiler});
  }
  return profiler;
}

void profiler_destroy(struct profiler *profiler) {
  for (uint32_t id = 0; id < profiler->setup.core_count; id++) {
    hart_set_follower(profiler->setup.cores[id], (struct hart_follower){0});
  }
  for (size_t i = 0; i < profiler->profile.loops.count; i++) loop_profile_destroy(&profiler->profile.loops.items[i]);
  free(profiler->profile.loops.items);
  free(profiler->profile.invocations.items);
  free(profiler->running.items);
  free(profiler->memory);
  tracker_destroy(&profiler->tracker);
  free(profiler);
}

const struct profile *profiler_finish(struct profiler *profiler) {
  tracker_finish(&profiler->tracker);
  struct loop_profile *program = profiler->profile.loops.items;
  program->instructions = profiler->position - 1;
  program->cycles = profiler->cycle;
  profiler->profile.contexts = profiler->tracker.contexts.items;
  return &profiler->profile;
}

static void add_sums(struct dependence_sums *sum, const struct dependence_sums *part) {
  sum->iterations += part->iterations;
  sum->stall += part->stall;
  sum->chain += part->chain;
  sum->waste += part->waste;
}

void loop_profile_add(struct loop_profile *sum, const struct loop_profile *part) {
  sum->invocations += part->invocations;
  sum->iterations += part->iterations;
  sum->instructions += part->instructions;
  sum->cycles += part->cycles;
  sum->sampled_iterations += part->sampled_iterations;
  sum->sampled_instructions += part->sampled_instructions;
  sum->serial_instructions += part->serial_instructions;
  if (part->registers && !sum->registers) sum->registers = allocate(REGISTER_COUNT, sizeof *sum->registers);
  for (unsigned index = 0; part->registers && index < REGISTER_COUNT; index++) {
    struct register_dependence *total = &sum->registers[index];
    if (part->registers[index].sums.iterations > total->sums.iterations) total->stride = part->registers[index].stride;
    add_sums(&total->sums, &part->registers[index].sums);
    total->surprises += part->registers[index].surprises;
  }
  for (size_t i = 0; i < part->loads.count; i++) {
    const struct memory_dependence *load = &part->loads.items[i];
    struct memory_dependence *total = find_dependence(sum, load->load_pc);
    add_sums(&total->sums, &load->sums);
    for (uint32_t k = 0; k < load->producer_count; k++) add_producer(total, load->producers[k]);
  }
}

void loop_profile_destroy(struct loop_profile *profile) {
  free(profile->registers);
  free(profile->loads.items);
}
