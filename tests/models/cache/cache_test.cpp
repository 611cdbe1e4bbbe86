#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>
#include <set>

extern "C" {
#include "models/cache/cache.h"
}

namespace cache_test {

struct OwnedCache : cache {
  OwnedCache(uint32_t set_count, uint32_t way_count) : cache{} { cache_init(this, set_count, way_count); }
  ~OwnedCache() { cache_destroy(this); }
  cache_line *insert(uint32_t number, const cache_request *request = nullptr) {
    return cache_insert(this, number, request, &victim);
  }
  cache_victim victim{};
};

TEST(Divisor, IsExact) {
  std::mt19937 random(1);
  for (const uint32_t value : {1U, 2U, 3U, 7U, 48U, 255U, 65537U, UINT32_MAX}) {
    const divisor by = divisor_of(value);
    for (const uint32_t number : {0U, 1U, value - 1, value, UINT32_MAX, static_cast<uint32_t>(random())}) {
      EXPECT_EQ(quotient(number, &by), number / value);
      EXPECT_EQ(modulo(number, &by), number % value);
    }
  }
}

TEST(Divisor, ScatterCoversEveryPlaceInARunAndUnderAStride) {
  const divisor by = divisor_of(48);
  std::set<uint32_t> run, strided;
  for (uint32_t index = 0; index < 48; index++) run.insert(scatter(48 * 1000 + index, &by));
  for (uint32_t index = 0; index < 200; index++) strided.insert(scatter(48 * index, &by));
  EXPECT_EQ(run.size(), 48U);
  EXPECT_EQ(strided.size(), 48U);
  EXPECT_EQ(*strided.rbegin(), 47U);
}

TEST(Cache, TakesNoMemoryUntilUsed) {
  OwnedCache tags(1 << 20, 16);
  EXPECT_EQ(cache_lookup(&tags, 0, nullptr), nullptr);
  cache_invalidate_all(&tags);
  cache_reshape(&tags, 4);
  EXPECT_EQ(tags.storage, nullptr);
}

TEST(Cache, TheVictimCarriesItsSectors) {
  OwnedCache tags(1, 1);
  cache_line *line = tags.insert(0);
  EXPECT_FALSE(tags.victim.evicted);
  line->valid = 0b0111;
  line->dirty = 0b0010;
  EXPECT_EQ(tags.insert(9)->valid, 0);
  EXPECT_TRUE(tags.victim.evicted);
  EXPECT_EQ(tags.victim.number, 0U);
  EXPECT_EQ(tags.victim.valid, 0b0111);
  EXPECT_EQ(tags.victim.dirty, 0b0010);
}

TEST(Cache, NoLineSurvivesAChangeOfShape) {
  OwnedCache tags(8, 2);
  for (uint32_t number = 0; number < 16; number++) tags.insert(number);
  cache_reshape(&tags, 8);
  EXPECT_NE(cache_find(&tags, 7), nullptr);
  cache_reshape(&tags, 3);
  for (const uint32_t number : {0, 3, 6}) tags.insert(number);
  EXPECT_TRUE(tags.victim.evicted);
  cache_reshape(&tags, 8);
  tags.insert(100);
  for (uint32_t number = 0; number < 16; number++) EXPECT_EQ(cache_find(&tags, number), nullptr) << number;
}

TEST(Cache, AgreesWithListsInOrderOfUse) {
  std::mt19937 random(2);
  for (const auto &[sets, ways] : {std::pair{1U, 1U}, {1U, 5U}, {3U, 2U}, {7U, 24U}, {16U, 4U}}) {
    OwnedCache tags(sets, ways);
    std::vector<std::list<uint32_t>> lists(sets);
    for (int step = 0; step < 5000; step++) {
      const uint32_t number = random() % (2 * sets * ways);
      std::list<uint32_t> &list = lists[number % sets];
      const cache_line *line = cache_lookup(&tags, number, nullptr);
      ASSERT_EQ(line != nullptr, std::count(list.begin(), list.end(), number) == 1);
      list.remove(number);
      if (line && random() % 8 == 0) {
        cache_invalidate(&tags, line);
        continue;
      }
      list.push_front(number);
      if (line) continue;
      tags.insert(number);
      ASSERT_EQ(tags.victim.evicted, list.size() > ways);
      if (!tags.victim.evicted) continue;
      ASSERT_EQ(tags.victim.number, list.back());
      list.pop_back();
    }
  }
}

TEST(Cache, APolicySeesRequestsAndMayLeaveALineOut) {
  cache_policy policy{};
  policy.on_insert = [](cache *, uint32_t, cache_line *line, const cache_request *request) {
    line->policy_bits = request->program;
  };
  policy.on_hit = [](cache *tags, uint32_t, cache_line *, const cache_request *request) {
    *static_cast<uint16_t *>(tags->policy_state) = request->requester;
  };
  policy.choose_victim = [](cache *, uint32_t, const cache_request *request) {
    return request->hint ? CACHE_BYPASS : 1;
  };
  uint16_t last_hit_by = 0;
  OwnedCache tags(1, 2);
  cache_set_policy(&tags, &policy, &last_hit_by);

  const cache_request plain{7, 3, 0}, hinted{7, 3, 1};
  EXPECT_EQ(tags.insert(10, &plain)->policy_bits, 3);
  tags.insert(11, &plain);
  cache_lookup(&tags, 11, &plain);
  EXPECT_EQ(last_hit_by, 7);
  EXPECT_EQ(tags.insert(12, &hinted), nullptr);
  EXPECT_FALSE(tags.victim.evicted);
  tags.insert(12, &plain);
  EXPECT_EQ(tags.victim.number, 11U);
}

}  // namespace cache_test
