#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>
#include <set>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/common/cycles.h"
#include "models/dram/dram.h"
}

namespace dram_test {

using namespace gpuvp::test;

// CL, RCD and RP are 12 clocks, RAS 28, WR 10, and a turnaround 6. A sector takes the bus for one.
class DramTest : public testing::Test {
 protected:
  using Clocks = std::deque<uint64_t>;

  void SetUp() override {
    parameters.turnaround_clocks = 6;
    parameters.refresh_clocks = 0;
  }
  void build(uint32_t banks = 1) {
    parameters.banks = banks;
    done.clear();
    const trace_scope no_trace{};
    const auto note = [](void *, void *access, uint64_t clock) { *static_cast<uint64_t *>(access) = clock; };
    dram_channel_destroy(&channel);
    dram_channel_init(&channel, &parameters, {note, nullptr}, &no_trace);
  }
  void TearDown() override { dram_channel_destroy(&channel); }

  void access(uint64_t clock, uint64_t row, bool write = false, uint32_t bytes = 32) {
    dram_channel_accept(&channel, &done.emplace_back(), clock, row * parameters.row_bytes, bytes, write);
  }
  const Clocks &run() {
    EXPECT_EQ(dram_channel_run(&channel, 1000000), NEVER);
    return done;
  }

  dram_parameters parameters = defaults<dram_parameters>(dram_parameter_table);
  dram_channel channel{};
  Clocks done;
};

TEST_F(DramTest, AClosedRowAnOpenOneAndAConflict) {
  build();
  access(100, 0);
  access(200, 0);
  access(300, 1);
  EXPECT_EQ(run(), (Clocks{100 + 12 + 13, 200 + 13, 300 + 12 + 12 + 13}));
  EXPECT_EQ(channel.counters.row_hits, 1U);
  EXPECT_EQ(channel.counters.row_misses, 2U);
}

TEST_F(DramTest, ARefreshClosesTheRowAndHoldsTheBank) {
  parameters.refresh_interval_clocks = 1000;
  parameters.refresh_clocks = 100;
  build();
  for (const uint64_t clock : {900, 990, 1010, 1500, 5500}) access(clock, 0);
  EXPECT_EQ(run(), (Clocks{900 + 25, 990 + 13, 1100 + 25, 1500 + 13, 5500 + 25}));
}

TEST_F(DramTest, ARowHitOvertakesUnlessTheSchedulerCannotSeeIt) {
  build();
  for (const uint64_t row : {0, 1, 0}) access(0, row);
  EXPECT_EQ(run(), (Clocks{25, 28 + 37, 26}));
  parameters.lookahead = 1;
  build();
  for (const uint64_t row : {0, 1, 0}) access(0, row);
  EXPECT_EQ(run(), (Clocks{25, 28 + 37, 40 + 28 + 37}));
}

TEST_F(DramTest, RowHitsCannotStarveAnotherRow) {
  parameters.most_overtakes = 2;
  build();
  for (const uint64_t row : {0, 1, 0, 0, 0}) access(0, row);
  EXPECT_EQ(run(), (Clocks{25, 65, 26, 27, 105}));
}

TEST_F(DramTest, BanksOpenTogetherAndShareTheBus) {
  build(4);
  for (uint64_t row = 0; row < 4; row++) access(0, row, false, 128);
  EXPECT_EQ(run(), (Clocks{28, 32, 36, 40}));
}

TEST_F(DramTest, TheBusKeepsItsDirectionWhileItCan) {
  build(4);
  for (uint64_t row = 0; row < 3; row++) access(0, row, row == 1);
  EXPECT_EQ(run(), (Clocks{25, 14 + 6 + 13, 26}));
}

TEST_F(DramTest, AWrittenRowRecoversBeforeItCloses) {
  build();
  access(100, 0, true);
  access(100, 1, true);
  EXPECT_EQ(run(), (Clocks{125, 125 + 10 + 37}));
}

TEST_F(DramTest, RandomAccessesAllEndAndNeverShareTheBus) {
  std::mt19937 random(5);
  for (const uint32_t banks : {1, 3, 64}) {
    build(banks);
    for (uint64_t count = 0; count < 2000; count++) access(2 * count, random() % 100, random() % 2, 128);
    const std::set<uint64_t> ends(run().begin(), run().end());
    ASSERT_EQ(ends.size(), 2000U);
    uint64_t previous = 0;
    for (const uint64_t end : ends) ASSERT_GE(end, std::exchange(previous, end) + 4);
    EXPECT_EQ(channel.counters.row_hits + channel.counters.row_misses, 2000U);
  }
}

TEST_F(DramTest, EachChannelSeesItsShareWithoutGaps) {
  for (const uint32_t channels : {1, 5, 32}) {
    parameters.channels = channels;
    const dram_map map = dram_map_of(&parameters);
    std::map<uint32_t, uint64_t> next;
    for (uint64_t address = 0; address < 8 * KIB * channels; address += LINE_BYTES) {
      const dram_place place = dram_locate(&map, address);
      ASSERT_LT(place.channel, channels);
      ASSERT_EQ(place.address, std::exchange(next[place.channel], place.address + LINE_BYTES));
    }
    EXPECT_EQ(next.size(), channels);
  }
}

}  // namespace dram_test
