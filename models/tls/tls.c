// Follows the program between regions, and decides where one starts.
#include "models/tls/tls.h"

#include <string.h>

#include "models/loops/flow_graph.h"
#include "models/loops/tracker.h"
#include "models/tls/region.h"

DEFINE_PARAMETER_TABLE(tls, TLS_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(tls, TLS_COUNTERS);

struct tls {
  struct tls_setup setup;
  struct tls_counters counters;
  struct speculated_loop *loops;  // one for each choice
  struct tracker tracker;         // it stands still during a chosen invocation
  struct region region;

  // The chosen invocation that is under way, if any.
  struct speculated_loop *invoked;
  struct position position;
  bool is_at_header;
  uint64_t start_cycle, latest_cycle;
};

static bool chooses_next_invocation(struct speculated_loop *loop) {
  const struct tls_choice *choice = loop->choice;
  uint64_t number = loop->invocations_seen++;
  while (loop->next_span < choice->invocation_count && choice->invocations[loop->next_span].last < number)
    loop->next_span++;
  return !choice->invocation_count ||
         (loop->next_span < choice->invocation_count && choice->invocations[loop->next_span].first <= number);
}

static void consider_invocation(void *context, uint32_t loop, uint32_t calling_context) {
  struct tls *tls = context;
  for (struct speculated_loop *each = tls->loops; !tls->invoked && each != tls->loops + tls->setup.choice_count;
       each++) {
    if (each->choice->loop != loop || (each->choice->has_context && each->context != calling_context)) continue;
    if (chooses_next_invocation(each)) tls->invoked = each;
  }
}

static void ignore(void *context) { (void)context; }

static void begin_invocation(struct tls *tls, const struct hart *hart) {
  tls->position = (struct position){.loop_sp = hart->state.registers[REGISTER_SP]};
  tls->is_at_header = hart->state.pc == tls->invoked->loop.header;
  tls->start_cycle = hart->cycle;
  tls->region.next_iteration = 0;
  tls->counters.invocations++;
}

static void end_invocation(struct tls *tls, uint64_t cycle) {
  tls->counters.cycles += cycle - tls->start_cycle;
  if (tls->setup.on_invocation)
    tls->setup.on_invocation(tls->setup.context, tls->invoked->choice, cycle - tls->start_cycle);
  tls->invoked = NULL;
}

static void go_to(struct tls *tls, enum place place, uint64_t cycle) {
  tls->is_at_header = place == PLACE_HEADER;
  if (place == PLACE_OUTSIDE) end_invocation(tls, cycle);
}

static void run_region(struct tls *tls, const struct hart *hart, uint64_t limit_cycle) {
  enum thread_ending ending = region_run(&tls->region, limit_cycle);
  if (!ending) return;
  tls->position = tls->region.end_position;
  go_to(tls,
        ending == ENDING_EXIT        ? PLACE_OUTSIDE
        : ending == ENDING_ITERATION ? PLACE_HEADER
                                     : PLACE_WITHIN,
        hart->cycle);
}

static enum hart_stop step_alone(struct tls *tls, struct hart *hart, const struct site *site) {
  uint64_t pc = hart->state.pc, instructions = hart->counters.instructions;
  enum hart_stop stop = step_instruction(hart);
  if (hart->counters.instructions == instructions) return stop;
  if (!tls->invoked) {
    tracker_depart(&tls->tracker, site, pc, hart->state.registers[REGISTER_SP]);
    return stop;
  }
  tls->counters.instructions++;
  go_to(tls, position_move(&tls->position, tls->setup.code, tls->invoked->choice->loop, pc, &hart->state), hart->cycle);
  return stop;
}

static bool follow(void *context, struct hart *hart, uint64_t limit_cycle, enum hart_stop *stop) {
  struct tls *tls = context;
  if (tls->region.owner != hart) {
    if (tls->region.owner || interrupt_to_take(hart) || !tracker_follows(&tls->tracker, hart)) return false;
    const struct site *site = code_site(tls->setup.code, hart->state.pc);
    if (!tls->invoked) {
      tracker_arrive(&tls->tracker, site);
      if (tls->invoked) begin_invocation(tls, hart);
    }
    if (!tls->invoked || !tls->is_at_header || !region_begin(&tls->region, hart, tls->invoked, tls->position)) {
      *stop = step_alone(tls, hart, site);
    }
  }
  if (tls->region.owner) run_region(tls, hart, limit_cycle);
  tls->latest_cycle = hart->cycle;
  return true;
}

static struct speculated_loop prepare_loop(struct tls *tls, const struct tls_choice *choice) {
  struct code *code = tls->setup.code;
  struct speculated_loop loop = {
      .choice = choice,
      .loop = code->loops.items[choice->loop],
      .products = code_find_products(code, choice->loop, choice->producers, choice->producer_count)};
  loop.predicted_registers = choice->predicted_registers | ~loop.loop.written_registers;
  memcpy(loop.strides, choice->strides, sizeof loop.strides);
  memcpy(loop.latest_strides, choice->strides, sizeof loop.strides);
  for (size_t i = 0; i < choice->call_count; i++) {
    loop.context = tracker_context_of_call(&tls->tracker, loop.context, choice->calls[i]);
  }
  return loop;
}

struct tls *tls_create(const struct tls_setup *setup) {
  struct tls *tls = allocate(1, sizeof *tls);
  tls->setup = *setup;
  tracker_init(&tls->tracker, setup->code, (struct loop_observer){consider_invocation, ignore, ignore, tls});
  region_init(&tls->region, &tls->setup, &tls->counters);
  tls->loops = allocate(setup->choice_count, sizeof *tls->loops);
  for (size_t i = 0; i < setup->choice_count; i++) tls->loops[i] = prepare_loop(tls, &setup->choices[i]);
  for (uint32_t id = 0; id < setup->core_count && setup->choice_count; id++) {
    hart_set_follower(setup->cores[id], (struct hart_follower){follow, tls});
  }
  return tls;
}

void tls_destroy(struct tls *tls) {
  for (uint32_t id = 0; id < tls->setup.core_count; id++)
    hart_set_follower(tls->setup.cores[id], (struct hart_follower){0});
  for (size_t i = 0; i < tls->setup.choice_count; i++) free(tls->loops[i].products);
  free(tls->loops);
  region_destroy(&tls->region);
  tracker_destroy(&tls->tracker);
  free(tls);
}

void tls_finish(struct tls *tls) {
  if (tls->invoked) end_invocation(tls, tls->latest_cycle);
}

const struct tls_counters *tls_get_counters(const struct tls *tls) { return &tls->counters; }
