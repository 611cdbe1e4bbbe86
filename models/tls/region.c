// Threads' lives: spawning, the order in which cores take steps, commits and squashes.
#include "models/tls/region.h"

#include <string.h>

#include "models/loops/flow_graph.h"

enum place position_move(struct position *position, struct code *code, uint32_t loop, uint64_t pc,
                         const struct hart_state *state) {
  uint8_t flags = code_site(code, pc)->flags;
  position->call_depth += !!(flags & SITE_CALLS) - !!(flags & SITE_RETURNS);
  if (position->call_depth < 0 || state->registers[REGISTER_SP] > position->loop_sp) return PLACE_OUTSIDE;
  if (position->call_depth) return PLACE_WITHIN;
  if (state->pc == code->loops.items[loop].header) return PLACE_HEADER;
  return code_loop_holds(code, loop, code_site(code, state->pc)->loop) ? PLACE_WITHIN : PLACE_OUTSIDE;
}

static bool refuse_device(void *context, uint64_t address, void *data, unsigned bytes, bool writes) {
  (void)context, (void)address, (void)data, (void)bytes, (void)writes;
  return false;
}

void region_init(struct region *region, const struct tls_setup *setup, struct tls_counters *counters) {
  static const char *const state_names[] = {"idle",        "speculative", "safe", "awaits_value",
                                            "awaits_turn", "squashed",    NULL};
  *region = (struct region){.setup = setup,
                            .counters = counters,
                            .threads = allocate(setup->core_count, sizeof *region->threads),
                            .signals = allocate(setup->core_count, sizeof *region->signals),
                            .ring = (struct thread **)allocate(setup->core_count, sizeof(struct thread *))};
  for (uint32_t id = 0; id < setup->core_count; id++) {
    const struct hart *core = setup->cores[id];
    struct thread *thread = &region->threads[id];
    const struct hart_setup context = {&core->parameters,
                                       id,
                                       {core->bus.context, core->bus.direct_page, refuse_device},
                                       .caches = core->pipeline.caches};
    *thread = (struct thread){region, hart_create(&context), .core = id};
    thread->hart->is_speculative = true;
    hart_set_watch(thread->hart, &(struct hart_watch){.access = thread_access, .context = thread});
    line_buffer_init(&thread->writes, setup->parameters.write_buffer_lines);
    line_buffer_init(&thread->reads, setup->parameters.address_buffer_lines);
    region->signals[id].state = trace_declare(&setup->trace, 3, state_names, "core%u.tls.state", id);
    region->signals[id].iteration = trace_declare(&setup->trace, 32, NULL, "core%u.tls.iteration", id);
  }
}

void region_destroy(struct region *region) {
  for (struct thread *thread = region->threads; thread != region->threads + region->setup->core_count; thread++) {
    hart_destroy(thread->hart);
    free(thread->writes.lines);
    free(thread->reads.lines);
  }
  free(region->threads);
  free(region->signals);
  free((void *)region->ring);
}

static void show_state(struct thread *thread, enum thread_state state, uint64_t cycle) {
  thread->state = state;
  trace_change(&thread->region->setup->trace, thread->region->signals[thread->core].state, cycle, state);
}

void thread_park(struct thread *thread, enum thread_state state) {
  thread->is_parked = true;
  show_state(thread, state, thread->hart->cycle);
}

void thread_wait_until(struct thread *thread, uint64_t cycle) {
  struct hart *hart = thread->hart;
  thread->is_parked = false;
  thread->waited_cycles += later(cycle, hart->cycle) - hart->cycle;
  hart->cycle = later(cycle, hart->cycle);
}

static void start_thread(struct thread *thread, uint64_t iteration, uint64_t cycle) {
  const struct region *region = thread->region;
  const struct speculated_loop *loop = region->loop;
  struct hart *hart = thread->hart;
  thread->iteration = iteration;
  thread->start_cycle = hart->cycle = later(cycle, thread->accounted_cycle);
  thread->waited_cycles = hart->counters.instructions = hart->counters.mispredictions = 0;
  thread->state = THREAD_NONE;
  thread->ending = ENDING_NONE;
  thread->is_safe = thread->is_parked = thread->is_doomed = false;
  thread->save_count = 0;
  line_buffer_empty(&thread->writes);
  line_buffer_empty(&thread->reads);

  hart->state.pc = loop->loop.header;
  hart->state.fflags = 0;
  memset(hart->state.registers, 0, sizeof hart->state.registers);
  memset(hart->pipeline.ready_cycles, 0, sizeof hart->pipeline.ready_cycles);
  memset(thread->accumulations, ACCUMULATES_NOTHING, sizeof thread->accumulations);
  // Where it stands is told by the stack pointer, so it needs that from the start.
  thread->position = (struct position){.loop_sp = region->end_position.loop_sp};
  thread->assumed = register_bit(REGISTER_SP);
  thread->assumed_values[REGISTER_SP] = hart->state.registers[REGISTER_SP] = region->committed.values[REGISTER_SP];
  thread->pending = ~(thread->assumed | register_bit(0));
  thread->outbox.unsent = (struct products){~loop->predicted_registers, UINT64_MAX};
  if (loop->choice->channel_count < TLS_MOST_CHANNELS)
    thread->outbox.unsent.channels = (UINT64_C(1) << loop->choice->channel_count) - 1;
  thread->outbox.pending = 0;
}

// Each thread starts the next as it starts itself, or as soon as that one's core is free.
static void spawn_threads(struct region *region) {
  for (; region->living < region->ring_size; region->living++) {
    const struct thread *parent = region_thread(region, region->living - 1);
    if (parent->ending == ENDING_EXIT || parent->ending == ENDING_ALONE) return;
    start_thread(region_thread(region, region->living), parent->iteration + 1,
                 parent->start_cycle + region->setup->parameters.communication_cycles);
  }
}

// Frees the thread's core at a cycle, and returns how long the thread had it.
static uint64_t free_core(struct thread *thread, uint64_t cycle) {
  cycle = later(cycle, thread->accounted_cycle);
  uint64_t start = earlier(thread->start_cycle, cycle);
  thread->region->counters->idle_cycles += start - thread->accounted_cycle;
  thread->accounted_cycle = cycle;
  return cycle - start;
}

// Returns how many of them had begun. One in the middle of a long instruction stops after it.
static uint32_t drop_threads(struct region *region, uint32_t age, uint64_t cycle, enum thread_state shown) {
  uint32_t begun = 0;
  while (region->living > age) {
    struct thread *thread = region_thread(region, --region->living);
    if (thread->state == THREAD_NONE) continue;
    region->counters->wasted_cycles += free_core(thread, later(cycle, thread->hart->cycle));
    show_state(thread, shown, thread->accounted_cycle);
    begun++;
  }
  return begun;
}

void region_squash(struct region *region, uint32_t age, uint64_t cycle) {
  struct thread *thread = region_thread(region, age);
  region->counters->squashes += drop_threads(region, age, cycle, THREAD_SQUASHED);
  start_thread(thread, thread->iteration, later(cycle, thread->accounted_cycle) + 1);
  region->living++;
  spawn_threads(region);
}

static void begin_running(struct thread *thread) {
  const struct region *region = thread->region;
  if (thread->state == THREAD_NONE) {
    trace_change(&region->setup->trace, region->signals[thread->core].iteration, thread->hart->cycle,
                 thread->iteration);
  }
  show_state(thread, thread->is_safe ? THREAD_SAFE : THREAD_SPECULATIVE, thread->hart->cycle);
}

static void make_safe(struct region *region, struct thread *thread) {
  if (!thread_assumed_rightly(thread)) {
    region->counters->mispredictions++;
    region_squash(region, 0, thread->hart->cycle);
  }
  thread_take_true_registers(thread);
  thread->is_safe = true;
  begin_running(thread);
  thread_drain(thread);
}

// A stride is changed once a new one has been seen twice running.
static void learn_strides(struct speculated_loop *loop, const uint64_t *before, const uint64_t *after) {
  for (uint64_t left = loop->choice->predicted_registers; left; left &= left - 1) {
    unsigned index = (unsigned)__builtin_ctzll(left);
    uint64_t stride = after[index] - before[index];
    if (stride == loop->latest_strides[index]) loop->strides[index] = stride;
    loop->latest_strides[index] = stride;
  }
}

// Hands the owner what the safe thread has done.
static void retire(struct region *region, struct thread *thread) {
  struct hart *owner = region->owner, *hart = thread->hart;
  owner->counters.instructions += hart->counters.instructions;
  owner->counters.mispredictions += hart->counters.mispredictions;
  owner->state.fflags |= hart->state.fflags;
  owner->state.mstatus |= hart->state.mstatus & MSTATUS_FS;
  region->counters->instructions += hart->counters.instructions;
  region->counters->commits += thread->ending != ENDING_ALONE;
  region->counters->fallbacks += thread->ending == ENDING_ALONE;
  region->counters->waiting_cycles += thread->waited_cycles;
  region->counters->busy_cycles += free_core(thread, hart->cycle) - thread->waited_cycles;
  show_state(thread, THREAD_NONE, hart->cycle);
  region->next_iteration = thread->iteration + 1;
}

static void commit(struct region *region, struct thread *thread) {
  struct outbox *committed = &region->committed;
  const uint64_t *registers = thread->hart->state.registers;
  retire(region, thread);
  learn_strides(region->loop, committed->values, registers);
  memcpy(committed->values, registers, sizeof committed->values);
  memcpy(committed->register_cycles, thread->outbox.register_cycles, sizeof committed->register_cycles);
  memcpy(committed->channel_cycles, thread->outbox.channel_cycles, sizeof committed->channel_cycles);
  region->commit_cycle = thread->hart->cycle + region->setup->parameters.communication_cycles;
  region->oldest = (region->oldest + 1) % region->ring_size;
  if (--region->living == 0) {
    start_thread(region_thread(region, region->living++), region->next_iteration, region->commit_cycle);
  }
  spawn_threads(region);
  struct thread *heir = region_thread(region, 0);
  if (heir->is_parked) thread_wait_until(heir, region->commit_cycle);
}

static enum thread_ending end_region(struct region *region, struct thread *thread) {
  struct hart *owner = region->owner;
  uint64_t cycle = thread->hart->cycle;
  drop_threads(region, 1, cycle, THREAD_NONE);
  retire(region, thread);
  if (thread->core != owner->id) cycle += region->setup->parameters.communication_cycles;
  for (uint32_t slot = 0; slot < region->ring_size; slot++) cycle = later(cycle, region->ring[slot]->accounted_cycle);
  for (uint32_t slot = 0; slot < region->ring_size; slot++) {
    region->counters->idle_cycles += cycle - region->ring[slot]->accounted_cycle;
    show_state(region->ring[slot], THREAD_NONE, cycle);
  }
  memcpy(owner->state.registers, thread->hart->state.registers, sizeof owner->state.registers);
  owner->state.pc = thread->hart->state.pc;
  hart_stall_until(owner, cycle);
  region->end_position = thread->position;
  region->owner = NULL;
  return thread->ending;
}

static void run_instruction(struct region *region, struct thread *thread) {
  const struct speculated_loop *loop = region->loop;
  struct hart *hart = thread->hart;
  uint64_t pc = hart->state.pc;
  if (thread->state != THREAD_SPECULATIVE && thread->state != THREAD_SAFE) begin_running(thread);
  enum attempt attempt = attempt_instruction(hart, thread_admits, thread);
  if (attempt == ATTEMPT_WOULD_TRAP) thread->ending = ENDING_ALONE;
  if (attempt == ATTEMPT_RETIRED) {
    if (!thread->is_safe) thread_note_result(thread);
    enum place place = position_move(&thread->position, region->setup->code, loop->choice->loop, pc, &hart->state);
    thread->ending = place == PLACE_HEADER ? ENDING_ITERATION : place == PLACE_OUTSIDE ? ENDING_EXIT : ENDING_NONE;
    if (place == PLACE_HEADER) thread_send(thread, (struct products){0});
    if (place == PLACE_WITHIN && !thread->position.call_depth) {
      thread_send(thread, loop->products[(hart->state.pc - loop->loop.function->address) / 2]);
    }
  }
  // What comes after an exit or a system call is of no use, even if this thread turns out to be wrong.
  if (thread->ending > ENDING_ITERATION) drop_threads(region, region_age(region, thread) + 1, hart->cycle, THREAD_NONE);
}

// Of threads at one cycle, the oldest goes first. That one is never parked for long: its commit is on the way.
static struct thread *next_to_run(struct region *region) {
  struct thread *next = region_thread(region, 0);
  if (next->is_parked) thread_wait_until(next, region->commit_cycle);
  for (uint32_t age = 1; age < region->living; age++) {
    struct thread *thread = region_thread(region, age);
    if (!thread->is_parked && thread->hart->cycle < next->hart->cycle) next = thread;
  }
  return next;
}

static bool must_give_way(const struct region *region) {
  for (uint32_t slot = 1; slot < region->ring_size; slot++) {
    if (!region->setup->cores[region->ring[slot]->core]->is_asleep) return true;
  }
  return interrupt_to_take(region->owner) || region->owner->code.generation != region->mapped_generation;
}

enum thread_ending region_run(struct region *region, uint64_t limit_cycle) {
  if (must_give_way(region)) {
    struct thread *oldest = region_thread(region, 0);
    thread_wait_until(oldest, region->commit_cycle);
    if (!oldest->is_safe) make_safe(region, oldest);
    if (!oldest->ending) oldest->ending = ENDING_ALONE;
    return end_region(region, oldest);
  }
  for (;;) {
    struct thread *thread = next_to_run(region);
    uint64_t cycle = thread->hart->cycle;
    if (cycle >= limit_cycle) {
      hart_stall_until(region->owner, cycle);
      return ENDING_NONE;
    }
    if (thread == region_thread(region, 0) && !thread->is_safe && cycle >= region->commit_cycle) {
      make_safe(region, thread);
    } else if (!thread->ending) {
      run_instruction(region, thread);
    } else if (!thread->is_safe) {
      thread_park(thread, THREAD_AWAITS_TURN);
    } else if (thread->ending == ENDING_ITERATION) {
      commit(region, thread);
    } else {
      return end_region(region, thread);
    }
  }
}

static void enlist(struct region *region, struct thread *thread, const struct hart *owner) {
  thread->hart->state = owner->state;
  thread->hart->timed = owner->timed;
  thread->accounted_cycle = owner->cycle;
  region->ring[region->ring_size++] = thread;
}

bool region_begin(struct region *region, struct hart *owner, struct speculated_loop *loop, struct position position) {
  const struct tls_setup *setup = region->setup;
  region->ring_size = 0;
  for (uint32_t step = 0; step < setup->core_count; step++) {
    uint32_t id = (owner->id + step) % setup->core_count;
    if (step == 0 || setup->cores[id]->is_asleep) enlist(region, &region->threads[id], owner);
  }
  if (region->ring_size == 1) return false;
  if (region->mapped_owner != owner || region->mapped_generation != owner->code.generation) {
    for (uint32_t id = 0; id < setup->core_count; id++) mmu_flush(region->threads[id].hart);
    region->mapped_owner = owner;
    region->mapped_generation = owner->code.generation;
  }

  region->owner = owner;
  region->loop = loop;
  region->end_position = position;
  region->committed = (struct outbox){0};
  memcpy(region->committed.values, owner->state.registers, sizeof region->committed.values);
  region->commit_cycle = owner->cycle;
  region->oldest = 0;
  region->living = 1;
  owner->state.reserved = false;
  start_thread(region->ring[0], region->next_iteration, owner->cycle);
  spawn_threads(region);
  return true;
}
