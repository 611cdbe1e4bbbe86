#include "models/cache/sharing.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"

DEFINE_PARAMETER_TABLE(sharing, SHARING_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(sharing, SHARING_COUNTERS);

enum { WAYS_BITS = 7, PSEL_BITS = 10, RATIO_BITS = 10 };

// An SM that held a block for less of a period than this has idled.
enum { BUSY_PERCENT = 90 };

static trace_signal declare_for(const struct trace_scope *trace, uint32_t application, unsigned bits,
                                const char *name) {
  if (application == APPLICATION_GPU) return trace_declare(trace, bits, NULL, "gpu.%s", name);
  return trace_declare(trace, bits, NULL, "core%u.%s", application - FIRST_HOST_APPLICATION, name);
}

static void declare_signals(struct cache_sharing *sharing) {
  static const char *const verdict_names[] = {"friendly", "unfriendly", NULL};
  const struct trace_scope *trace = &sharing->setup.trace;
  const struct cache_policy *policy = sharing->setup.policy;
  for (uint32_t each = 0; each < sharing->setup.applications; each++) {
    if (policy->partition) sharing->signals.quotas[each] = declare_for(trace, each, WAYS_BITS, "ways");
    if (policy->duels) sharing->signals.psels[each] = declare_for(trace, each, PSEL_BITS, "psel");
  }
  if (!policy->is_tlp_aware) return;
  sharing->signals.verdict = trace_declare(trace, 1, verdict_names, "verdict");
  sharing->signals.ratio = trace_declare(trace, RATIO_BITS, NULL, "ratio");
}

void cache_sharing_init(struct cache_sharing *sharing, const struct sharing_setup *setup) {
  *sharing = (struct cache_sharing){.setup = *setup, .gpu_is_friendly = true, .ratio = 1};
  if (setup->policy->state_bytes) sharing->policy_state = allocate(1, setup->policy->state_bytes);
  for (uint32_t each = 0; setup->policy->duels && each < setup->applications; each++)
    sharing->psels[each] = PSEL_MIDDLE;
  if (setup->policy->start) setup->policy->start(sharing);
  declare_signals(sharing);
}

void cache_sharing_destroy(struct cache_sharing *sharing) {
  if (sharing->setup.policy && sharing->setup.policy->stop) sharing->setup.policy->stop(sharing);
  free(sharing->policy_state);
}

void cache_sharing_join(struct cache_sharing *sharing, struct cache *cache, uint32_t bank) {
  cache_set_policy(cache, sharing->setup.policy, sharing->policy_state);
  cache->sharing = sharing->setup.policy == cache_policy_at(0) ? NULL : sharing;
  cache->bank = bank;
}

// Core sampling. The verdict stands if either SM idled.
static void compare_sms(struct cache_sharing *sharing, uint64_t period_cycles) {
  const struct sharing_setup *setup = &sharing->setup;
  if (setup->sms < SAMPLED_SMS || !setup->read_sm) return;
  struct sm_progress gained[SAMPLED_SMS];
  sharing->sms_are_busy = true;
  for (uint32_t sm = 0; sm < SAMPLED_SMS; sm++) {
    struct sm_progress before = sharing->sampled[sm], now = setup->read_sm(setup->context, sm);
    gained[sm] = (struct sm_progress){now.instructions - before.instructions, now.active_cycles - before.active_cycles};
    sharing->sampled[sm] = now;
    sharing->sms_are_busy &= 100 * gained[sm].active_cycles >= BUSY_PERCENT * period_cycles;
  }
  if (!sharing->sms_are_busy) return;
  // The two IPCs, over a common denominator.
  __uint128_t without = (__uint128_t)gained[SM_WITHOUT_CACHE].instructions * gained[SM_WITH_CACHE].active_cycles;
  __uint128_t with = (__uint128_t)gained[SM_WITH_CACHE].instructions * gained[SM_WITHOUT_CACHE].active_cycles;
  __uint128_t gap = with > without ? with - without : without - with;
  sharing->gpu_is_friendly = 100 * gap > setup->parameters.friendly_percent * without;
}

// Lifetime normalisation.
static void compare_access_rates(struct cache_sharing *sharing) {
  uint64_t gpu = sharing->accesses[APPLICATION_GPU], busiest = 0;
  for (uint32_t each = FIRST_HOST_APPLICATION; each < sharing->setup.applications; each++) {
    busiest = greater(busiest, sharing->accesses[each]);
  }
  bool exceeds = sharing->setup.applications > 1 && gpu > sharing->setup.parameters.ratio_threshold * busiest;
  sharing->ratio = !exceeds ? 1 : busiest ? (uint32_t)lesser(gpu / busiest, RATIO_MOST) : RATIO_MOST;
}

static void end_sampling_period(struct cache_sharing *sharing, uint64_t cycle) {
  struct sharing_counters *counters = &sharing->counters;
  uint32_t applications = sharing->setup.applications;
  if (sharing->setup.policy->is_tlp_aware) {
    compare_sms(sharing, cycle - sharing->sample_start_cycle);
    compare_access_rates(sharing);
    counters->friendly_periods += sharing->gpu_is_friendly;
    counters->ratio += sharing->ratio;
  }
  uint64_t host_psels = 0;
  for (uint32_t each = FIRST_HOST_APPLICATION; each < applications; each++) {
    counters->host_ways += sharing->quotas[each];
    host_psels += sharing->psels[each];
  }
  counters->periods++;
  counters->gpu_ways += sharing->quotas[APPLICATION_GPU];
  counters->gpu_psel += sharing->psels[APPLICATION_GPU];
  counters->host_psel += host_psels / greater(1, applications - 1);
  memset(sharing->accesses, 0, sizeof sharing->accesses);
  sharing->sample_start_cycle = cycle;
}

static void trace_decisions(struct cache_sharing *sharing, uint64_t cycle) {
  const struct trace_scope *trace = &sharing->setup.trace;
  for (uint32_t each = 0; each < sharing->setup.applications; each++) {
    trace_change(trace, sharing->signals.quotas[each], cycle, sharing->quotas[each]);
    trace_change(trace, sharing->signals.psels[each], cycle, sharing->psels[each]);
  }
  trace_change(trace, sharing->signals.verdict, cycle, !sharing->gpu_is_friendly);
  trace_change(trace, sharing->signals.ratio, cycle, sharing->ratio);
  sharing->has_been_traced = true;
}

// The banks run one after another through a window, so `cycle` may lie a little before a period's start.
void cache_sharing_note(struct cache *cache, uint32_t set, uint32_t number, const struct cache_request *request,
                        uint64_t cycle) {
  struct cache_sharing *sharing = cache->sharing;
  const struct cache_policy *policy = sharing->setup.policy;
  const struct sharing_parameters *parameters = &sharing->setup.parameters;
  bool samples = cycle >= sharing->sample_start_cycle + parameters->sample_cycles;
  bool partitions = policy->partition && cycle >= sharing->partition_start_cycle + parameters->partition_cycles;
  if (samples) end_sampling_period(sharing, cycle);
  if (partitions) {
    policy->partition(sharing);
    sharing->partition_start_cycle = cycle;
  }
  if (samples || partitions || !sharing->has_been_traced) trace_decisions(sharing, cycle);
  sharing->accesses[request->application]++;
  if (policy->on_access) policy->on_access(cache, set, number, request);
}

uint32_t sharing_oldest_way(const struct cache *cache, uint32_t set, unsigned mask, unsigned bits, uint32_t *count) {
  const struct cache_line *lines = cache_set_lines(cache, set);
  uint32_t oldest = CACHE_BYPASS;
  *count = 0;
  for (uint32_t way = 0; way < cache->ways; way++) {
    if ((lines[way].policy_bits & mask) != bits) continue;
    if (!(*count)++ || lines[way].last_use < lines[oldest].last_use) oldest = way;
  }
  return oldest;
}
