#include "models/l2/hints.h"

void hints_mark(struct l2_bank *bank, struct cache_line *line, uint8_t hint, bool is_load_hit) {
  bool was_buffered = line->note & LINE_IS_BUFFERED;
  bool is_buffered = hint == CACHE_HINT_BUFFER || (was_buffered && !is_load_hit);
  bank->counters.buffered_lines += is_buffered && !was_buffered;
  bank->counters.consumed_lines += was_buffered && !is_buffered;
  line->note = (is_buffered ? LINE_IS_BUFFERED : 0) | (hint == CACHE_HINT_STREAM ? LINE_IS_STREAMED : 0);
  bank->may_have_marks |= line->note != 0;
}

// The least recently used of the lines whose marks, of those in `mask`, are `marks`.
static uint32_t oldest_way(const struct cache *cache, uint32_t set, uint32_t mask, uint32_t marks) {
  const struct cache_line *lines = cache_set_lines(cache, set);
  uint32_t oldest = CACHE_BYPASS;
  for (uint32_t way = 0; way < cache->ways; way++) {
    if ((lines[way].note & mask) != marks) continue;
    if (oldest == CACHE_BYPASS || lines[way].last_use < lines[oldest].last_use) oldest = way;
  }
  return oldest;
}

uint32_t hints_choose_way(struct l2_bank *bank, uint32_t set, const struct cache_request *request, bool is_store) {
  struct cache *cache = &bank->cache;
  if (request->hint == CACHE_HINT_BYPASS) return CACHE_BYPASS;
  if (!bank->may_have_marks || cache_way_with_tag(cache, set, 0) < cache->ways) {
    return cache_choose_way(cache, set, request);
  }
  uint32_t way = oldest_way(cache, set, LINE_IS_BUFFERED | LINE_IS_STREAMED, LINE_IS_STREAMED);
  if (way != CACHE_BYPASS) return way;

  way = cache_choose_way(cache, set, request);
  if (way == CACHE_BYPASS || !(cache_set_lines(cache, set)[way].note & LINE_IS_BUFFERED)) return way;
  if (is_store) return oldest_way(cache, set, LINE_IS_BUFFERED, 0);
  bank->counters.lost_lines++;
  return way;
}

void hints_unbuffer_all(struct l2_bank *bank) {
  bool any_left = false;
  for (uint32_t set = 0; bank->may_have_marks && set < bank->cache.sets.value; set++) {
    struct cache_line *lines = cache_set_lines(&bank->cache, set);
    for (uint32_t way = 0; way < bank->cache.ways; way++) any_left |= (lines[way].note &= LINE_IS_STREAMED) != 0;
  }
  bank->may_have_marks = any_left;
}
