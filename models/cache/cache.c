#include "models/cache/cache.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"

void cache_init(struct cache *cache, uint32_t sets, uint32_t ways) {
  *cache = (struct cache){
      .sets = divisor_of(sets),
      .ways = ways,
      .set_stride = (uint32_t)round_up(ways, CACHE_TAG_GROUP),
      .most_sets = sets,
      .policy = *cache_policy_at(0),
  };
}

void cache_destroy(struct cache *cache) {
  free(cache->storage);
  *cache = (struct cache){0};
}

void cache_set_policy(struct cache *cache, const struct cache_policy *policy, void *policy_state) {
  cache->policy = *policy;
  cache->policy_state = policy_state;
}

void cache_invalidate_all(struct cache *cache) {
  if (cache->occupied) memset(cache->tags, 0, (size_t)cache->sets.value * cache->set_stride * sizeof *cache->tags);
  cache->occupied = false;
}

void cache_reshape(struct cache *cache, uint32_t sets) {
  if (sets == cache->sets.value) return;
  cache_invalidate_all(cache);
  cache->sets = divisor_of(sets);
}

// Aligned, so that a set's tags straddle as few of the processor's cache lines as they can.
static void allocate_storage(struct cache *cache) {
  enum { ALIGNMENT = 64 };
  size_t count = (size_t)cache->most_sets * cache->set_stride;
  char *storage = allocate(1, ALIGNMENT + count * (sizeof *cache->lines + sizeof *cache->tags));
  cache->storage = storage;
  cache->lines = (void *)(storage + ALIGNMENT - (uintptr_t)storage % ALIGNMENT);
  cache->tags = (void *)(cache->lines + count);
}

static uint32_t least_recently_used(const struct cache_line *lines, uint32_t ways) {
  uint32_t oldest = 0;
  uint64_t oldest_use = lines[0].last_use;
  for (uint32_t way = 1; way < ways; way++) {
    bool older = lines[way].last_use < oldest_use;
    oldest = older ? way : oldest;
    oldest_use = older ? lines[way].last_use : oldest_use;
  }
  return oldest;
}

struct cache_line *cache_insert_in(struct cache *cache, uint32_t set, uint32_t number,
                                   const struct cache_request *request, struct cache_victim *victim) {
  if (!cache->storage) allocate_storage(cache);
  cache->occupied = true;
  uint32_t *tags = cache->tags + (size_t)set * cache->set_stride;
  struct cache_line *lines = cache_set_lines(cache, set);

  *victim = (struct cache_victim){0};
  uint32_t way = cache_way_with_tag(cache, set, 0);
  if (way >= cache->ways) {
    way = cache->policy.choose_victim ? cache->policy.choose_victim(cache, set, request)
                                      : least_recently_used(lines, cache->ways);
    if (way == CACHE_BYPASS) return NULL;
    *victim = (struct cache_victim){true, lines[way].valid, lines[way].dirty, tags[way] - 1};
  }
  tags[way] = number + 1;
  lines[way] = (struct cache_line){.last_use = ++cache->uses};
  if (cache->policy.on_insert) cache->policy.on_insert(cache, set, &lines[way], request);
  return &lines[way];
}
