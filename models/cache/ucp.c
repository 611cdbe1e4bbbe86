#include "models/cache/ucp.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"

// A line's policy_bits name its owner: an application, or TAP's SM with the cache.
enum { OWNER_SAMPLED_SM = MAX_APPLICATIONS, OWNERS, OWNER_MASK = 0xff };

struct ucp {
  struct utility *utilities;  // by application
  uint32_t *shadow_tags;      // by application, sampled set and stack position; a line's number plus one
  uint32_t sampled_sm_quota;
};

void ucp_divide_ways(const struct utility *utilities, uint32_t applications, uint32_t ways, uint32_t gpu_ratio,
                     bool gpu_is_friendly, uint32_t *quotas) {
  uint32_t least = ways >= applications, first = gpu_is_friendly || applications == 1 ? 0 : FIRST_HOST_APPLICATION;
  for (uint32_t each = 0; each < applications; each++) quotas[each] = least;
  for (uint32_t left = ways - least * applications; left;) {
    uint64_t best_gain = 0;
    uint32_t best = first, best_ways = 1;
    for (uint32_t more = 1; more <= left; more++) {
      for (uint32_t each = first; each < applications; each++) {
        uint64_t gain = 0;
        for (uint32_t way = quotas[each]; way < quotas[each] + more; way++) gain += utilities[each].hits[way];
        if (each == APPLICATION_GPU) gain /= gpu_ratio;
        if (gain * best_ways <= best_gain * more) continue;
        best_gain = gain;
        best = each;
        best_ways = more;
      }
    }
    quotas[best] += best_ways;
    left -= best_ways;
  }
}

static void start(struct cache_sharing *sharing) {
  const struct sharing_setup *setup = &sharing->setup;
  struct ucp *ucp = sharing->policy_state;
  ucp->utilities = allocate(setup->applications, sizeof *ucp->utilities);
  ucp->shadow_tags =
      allocate((size_t)setup->applications * setup->parameters.sampled_sets * setup->ways, sizeof *ucp->shadow_tags);
  for (uint32_t way = 0; way < setup->ways; way++) sharing->quotas[way % setup->applications]++;
}

static void stop(struct cache_sharing *sharing) {
  struct ucp *ucp = sharing->policy_state;
  free(ucp->utilities);
  free(ucp->shadow_tags);
}

static void partition(struct cache_sharing *sharing) {
  const struct sharing_setup *setup = &sharing->setup;
  struct ucp *ucp = sharing->policy_state;
  ucp->sampled_sm_quota = sharing->sms_are_busy ? sharing_sampled_ways(sharing) : 0;
  ucp_divide_ways(ucp->utilities, setup->applications, setup->ways - ucp->sampled_sm_quota, sharing->ratio,
                  sharing->gpu_is_friendly, sharing->quotas);
  for (uint32_t each = 0; each < setup->applications; each++) {
    for (uint32_t way = 0; way < setup->ways; way++) ucp->utilities[each].hits[way] /= 2;
  }
}

// The shadow tags show what the application would hit if it had the cache to itself.
static void on_access(struct cache *cache, uint32_t set, uint32_t number, const struct cache_request *request) {
  const struct ucp *ucp = cache->policy_state;
  uint32_t sampled_sets = cache->sharing->setup.parameters.sampled_sets, stride = sharing_sample_stride(cache->sharing);
  uint32_t sample = sharing_set_number(cache, set) / stride;
  if (sharing_set_number(cache, set) % stride || sample >= sampled_sets) return;
  uint32_t *stack = ucp->shadow_tags + ((size_t)request->application * sampled_sets + sample) * cache->ways;
  uint32_t position = 0;
  while (position + 1 < cache->ways && stack[position] != number + 1) position++;
  ucp->utilities[request->application].hits[position] += stack[position] == number + 1;
  memmove(stack + 1, stack, position * sizeof *stack);
  stack[0] = number + 1;
}

static uint32_t owner_of(const struct cache *cache, const struct cache_request *request) {
  return sharing_is_sampled(cache->sharing, request, SM_WITH_CACHE) ? OWNER_SAMPLED_SM : request->application;
}

static uint32_t quota_of(const struct cache *cache, uint32_t owner) {
  const struct ucp *ucp = cache->policy_state;
  return owner == OWNER_SAMPLED_SM ? ucp->sampled_sm_quota : cache->sharing->quotas[owner];
}

// An owner below its quota in this set takes from those above theirs. Any other replaces a line of its own.
static uint32_t choose_victim(struct cache *cache, uint32_t set, const struct cache_request *request) {
  if (sharing_is_sampled(cache->sharing, request, SM_WITHOUT_CACHE)) return CACHE_BYPASS;
  const struct cache_line *lines = cache_set_lines(cache, set);
  uint32_t owner = owner_of(cache, request), count = 0, way = sharing_oldest_way(cache, set, OWNER_MASK, owner, &count);
  if (count && count >= quota_of(cache, owner)) return way;

  uint8_t held[OWNERS] = {0};
  for (uint32_t each = 0; each < cache->ways; each++) held[lines[each].policy_bits]++;
  way = CACHE_BYPASS;
  for (uint32_t each = 0; each < cache->ways; each++) {
    if (held[lines[each].policy_bits] <= quota_of(cache, lines[each].policy_bits)) continue;
    if (way == CACHE_BYPASS || lines[each].last_use < lines[way].last_use) way = each;
  }
  return way != CACHE_BYPASS ? way : sharing_oldest_way(cache, set, 0, 0, &count);
}

static void on_insert(struct cache *cache, uint32_t set, struct cache_line *line, const struct cache_request *request) {
  (void)set;
  line->policy_bits = (uint16_t)owner_of(cache, request);
}

#define UCP_HOOKS                                                                                                  \
  .state_bytes = sizeof(struct ucp), .start = start, .stop = stop, .partition = partition, .on_access = on_access, \
  .choose_victim = choose_victim, .on_insert = on_insert

const struct cache_policy ucp_policy = {.name = "ucp", UCP_HOOKS};
const struct cache_policy tap_ucp_policy = {.name = "tap-ucp", .is_tlp_aware = true, UCP_HOOKS};
