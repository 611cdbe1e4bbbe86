// Dynamic re-reference interval prediction, after Aamer Jaleel and others (ISCA 2010), alone and under TAP.
// Each application has leader sets that always insert as SRRIP and others as BRRIP, and follows whichever misses less.
#include "models/cache/sharing.h"

// A line's policy_bits.
enum { RRPV_MASK = 3, IS_GPU_LINE = 4, IS_SAMPLED_SM_LINE = 8 };
enum { RRPV_NEAR = 0, RRPV_LONG = 2, RRPV_DISTANT = 3 };

enum { BRRIP_LONG_INTERVAL = 32 };

enum set_role { SRRIP_LEADER, BRRIP_LEADER, FOLLOWER };

struct rrip {
  uint32_t bimodal_insertions[MAX_APPLICATIONS];
};

// A small cache has fewer leaders than were asked for, so that half of its sets follow everybody.
static enum set_role role_of(const struct cache *cache, uint32_t set, uint32_t application) {
  uint32_t stride = (uint32_t)greater(sharing_sample_stride(cache->sharing), 4 * cache->sharing->setup.applications);
  uint32_t place = sharing_set_number(cache, set) % stride;
  return place / 2 == application ? place % 2 : FOLLOWER;
}

// TAP's mask. While it is set, the GPU's lines are inserted as BRRIP, are not promoted, and are replaced first.
static bool gpu_is_masked(const struct cache_sharing *sharing) {
  return !sharing->gpu_is_friendly || sharing->ratio > 1;
}

static bool follows_mask(const struct cache_sharing *sharing, const struct cache_request *request) {
  return request->application == APPLICATION_GPU && gpu_is_masked(sharing) &&
         !sharing_is_sampled(sharing, request, SM_WITH_CACHE);
}

// The first use of one of a line's sectors says nothing of reuse.
static void on_hit(struct cache *cache, uint32_t set, struct cache_line *line, const struct cache_request *request) {
  (void)set;
  if (!request->lacks_sectors && !follows_mask(cache->sharing, request)) line->policy_bits &= (uint16_t)~RRPV_MASK;
}

static uint32_t choose_victim(struct cache *cache, uint32_t set, const struct cache_request *request) {
  const struct cache_sharing *sharing = cache->sharing;
  if (sharing_is_sampled(sharing, request, SM_WITHOUT_CACHE)) return CACHE_BYPASS;
  if (sharing_is_sampled(sharing, request, SM_WITH_CACHE)) {
    uint32_t count = 0, own = sharing_oldest_way(cache, set, IS_SAMPLED_SM_LINE, IS_SAMPLED_SM_LINE, &count);
    if (count >= sharing_sampled_ways(sharing)) return own;
  }

  struct cache_line *lines = cache_set_lines(cache, set);
  uint64_t oldest = 0;
  for (uint32_t way = 0; way < cache->ways; way++) oldest = greater(oldest, lines[way].policy_bits & RRPV_MASK);
  uint32_t first = CACHE_BYPASS, first_of_gpu = CACHE_BYPASS;
  for (uint32_t way = cache->ways; way--;) {
    lines[way].policy_bits = (uint16_t)(lines[way].policy_bits + RRPV_DISTANT - oldest);
    if ((lines[way].policy_bits & RRPV_MASK) != RRPV_DISTANT) continue;
    first = way;
    if (lines[way].policy_bits & IS_GPU_LINE) first_of_gpu = way;
  }
  return gpu_is_masked(sharing) && first_of_gpu != CACHE_BYPASS ? first_of_gpu : first;
}

static void on_insert(struct cache *cache, uint32_t set, struct cache_line *line, const struct cache_request *request) {
  struct cache_sharing *sharing = cache->sharing;
  if (sharing_is_sampled(sharing, request, SM_WITH_CACHE)) {
    line->policy_bits = RRPV_NEAR | IS_SAMPLED_SM_LINE;
    return;
  }
  enum set_role role = role_of(cache, set, request->application);
  uint32_t *psel = &sharing->psels[request->application];
  if (role == SRRIP_LEADER && *psel < PSEL_MOST) ++*psel;
  if (role == BRRIP_LEADER && *psel > 0) --*psel;

  struct rrip *rrip = cache->policy_state;
  bool is_bimodal = follows_mask(sharing, request) || (role == FOLLOWER ? *psel > PSEL_MIDDLE : role == BRRIP_LEADER);
  bool is_distant = is_bimodal && ++rrip->bimodal_insertions[request->application] % BRRIP_LONG_INTERVAL;
  line->policy_bits =
      (is_distant ? RRPV_DISTANT : RRPV_LONG) | (request->application == APPLICATION_GPU ? IS_GPU_LINE : 0);
}

#define RRIP_HOOKS                                                                                     \
  .state_bytes = sizeof(struct rrip), .duels = true, .on_hit = on_hit, .choose_victim = choose_victim, \
  .on_insert = on_insert

const struct cache_policy drrip_policy = {.name = "drrip", RRIP_HOOKS};
const struct cache_policy tap_rrip_policy = {.name = "tap-rrip", .is_tlp_aware = true, RRIP_HOOKS};
