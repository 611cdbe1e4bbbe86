#include <gtest/gtest.h>

#include <deque>
#include <tuple>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/l2/l2.h"
}

namespace l2_test {

using namespace gpuvp::test;

// One bank of two lines, whose port passes a sector each cycle. A reply takes 31 cycles, and DRAM 200.
class L2Test : public testing::Test {
 protected:
  using DramAccess = std::tuple<uint64_t, int, uint64_t, int>;  // cycle, kind, line, sectors

  L2Test() {
    gpu.banks = 1;
    parameters.ways = 2;
    parameters.bytes = 2 * LINE_BYTES;
    parameters.bank_bytes_per_second = gpu.clock_hertz * SECTOR_BYTES;
  }
  void build() {
    const auto to_dram = [](void *self, message *sent) {
      auto &test = *static_cast<L2Test *>(self);
      test.dram.emplace_back(sent->cycle, sent->kind, sent->address / LINE_BYTES, sent->sectors);
      sent->cycle += 200;
      l2_bank_receive_from_dram(&test.bank, sent);
    };
    const l2_bank_setup setup{&gpu, &parameters, 0, &memory, nullptr, replies.port(), {to_dram, this}, {}};
    l2_bank_init(&bank, &setup);
  }
  void TearDown() override { l2_bank_destroy(&bank); }

  message &send(uint64_t cycle, message_kind kind, uint64_t line, uint8_t sectors, uint8_t whole_sectors = 0) {
    message &sent = messages.emplace_back();
    sent.cycle = cycle;
    sent.kind = kind;
    sent.address = line * LINE_BYTES;
    sent.sectors = sectors;
    sent.whole_sectors = whole_sectors;
    l2_bank_receive(&bank, &sent);
    return sent;
  }
  message &perform(uint64_t cycle, ordered_access &access, uint64_t lanes, uint64_t line = 0) {
    message &sent = send(cycle, MESSAGE_PERFORM, line, 1);
    sent.ordered = {&access, lanes};
    return sent;
  }
  void run() { EXPECT_EQ(l2_bank_run(&bank, 0, 100000), NEVER); }

  gpu_parameters gpu = defaults<gpu_parameters>(gpu_parameter_table);
  l2_parameters parameters = defaults<l2_parameters>(l2_parameter_table);
  gpuvp::SparseMemory memory{MIB};
  l2_bank bank{};
  std::deque<message> messages;
  Outbox replies;
  std::vector<DramAccess> dram;
};

TEST_F(L2Test, AMissWaitsForDramAndAHitForThePort) {
  build();
  const message &miss = send(100, MESSAGE_READ, 5, 0xf);
  const message &line = send(1000, MESSAGE_READ, 5, 0xf), &sector = send(1000, MESSAGE_READ, 5, 1);
  run();
  EXPECT_EQ(miss.cycle, 100 + 200 + 3 + 31U);
  EXPECT_EQ(line.cycle, 1000 + 3 + 31U);
  EXPECT_EQ(sector.cycle, 1000 + 4 + 31U);
  EXPECT_EQ(dram, (std::vector<DramAccess>{{100, MESSAGE_READ, 5, 0xf}}));
  EXPECT_EQ(bank.counters.hits, 5U);
  EXPECT_EQ(bank.counters.misses, 4U);
  EXPECT_EQ(bank.counters.wait_cycles, 4U);
}

TEST_F(L2Test, WhenTurnedOffItKeepsNothing) {
  parameters.enabled = false;
  build();
  send(100, MESSAGE_WRITE, 5, 1, 1);
  for (const uint64_t cycle : {500, 1000}) send(cycle, MESSAGE_READ, 5, 1);
  run();
  EXPECT_EQ(dram, (std::vector<DramAccess>{
                      {100, MESSAGE_WRITE, 5, 1}, {500, MESSAGE_READ, 5, 1}, {1000, MESSAGE_READ, 5, 1}}));
}

TEST_F(L2Test, ASlowerPortKeepsFractionsOfACycle) {
  parameters.bank_bytes_per_second = gpu.clock_hertz * SECTOR_BYTES * 4 / 5;
  build();
  for (int count = 0; count < 100; count++) send(0, MESSAGE_WRITE, 0, 1, 1);
  run();
  EXPECT_EQ(replies.back()->cycle, 124 + 31U);
}

TEST_F(L2Test, EachSectorIsFetchedOnce) {
  build();
  const message &first = send(100, MESSAGE_READ, 5, 0b01), &both = send(150, MESSAGE_READ, 5, 0b11);
  const message &again = send(160, MESSAGE_READ, 5, 0b01);
  run();
  EXPECT_EQ(dram, (std::vector<DramAccess>{{100, MESSAGE_READ, 5, 0b01}, {150, MESSAGE_READ, 5, 0b10}}));
  EXPECT_EQ(first.cycle, 300 + 31U);
  EXPECT_EQ(again.cycle, 301 + 31U);
  EXPECT_EQ(both.cycle, 351 + 31U);
  EXPECT_EQ(bank.counters.merged_misses, 2U);
}

TEST_F(L2Test, OnlyAPartlyWrittenSectorIsFetchedAndOnlyDirtyOnesGoBack) {
  build();
  const message &whole = send(100, MESSAGE_WRITE, 1, 0b0001, 0b0001);
  const message &partial = send(200, MESSAGE_WRITE, 1, 0b0110, 0b0010);
  send(500, MESSAGE_READ, 1, 0b1000);
  send(1000, MESSAGE_WRITE, 2, 1, 1);
  send(1100, MESSAGE_WRITE, 3, 1, 1);
  run();
  EXPECT_EQ(whole.cycle, 100 + 31U);
  EXPECT_EQ(partial.cycle, 400 + 3 + 31U) << "the partial sector passes three times";
  EXPECT_EQ(dram,
            (std::vector<DramAccess>{
                {200, MESSAGE_READ, 1, 0b0100}, {500, MESSAGE_READ, 1, 0b1000}, {1100, MESSAGE_WRITE, 1, 0b0111}}));
}

TEST_F(L2Test, AWriteHitDirtiesItsLineAndKeepsItLongest) {
  build();
  send(0, MESSAGE_READ, 1, 0xf);
  send(10, MESSAGE_READ, 2, 0xf);
  send(1000, MESSAGE_WRITE, 1, 0b0100);
  send(2000, MESSAGE_READ, 3, 1);
  send(3000, MESSAGE_READ, 4, 1);
  run();
  EXPECT_EQ(dram.size(), 5U);
  EXPECT_EQ(dram.back(), DramAccess(3200, MESSAGE_WRITE, 1, 0b0100));
}

TEST_F(L2Test, AMissWithNoMshrBlocksTheHitBehindIt) {
  parameters.mshrs = 1;
  build();
  send(0, MESSAGE_WRITE, 9, 1, 1);
  send(100, MESSAGE_READ, 1, 1);
  const message &blocked = send(110, MESSAGE_READ, 2, 1), &hit = send(120, MESSAGE_READ, 9, 1);
  run();
  EXPECT_EQ(blocked.cycle, 301 + 200 + 31U);
  EXPECT_EQ(hit.cycle, 302 + 31U);
  EXPECT_EQ(bank.counters.stall_cycles, 190U);
}

TEST_F(L2Test, AFullMshrTurnsTheNextRequestIntoALateHit) {
  parameters.mshr_requests = 2;
  build();
  for (int count = 0; count < 3; count++) send(100, MESSAGE_READ, 1, 1);
  run();
  EXPECT_EQ(replies.back()->cycle, 302 + 31U);
  EXPECT_EQ(bank.counters.hits, 1U);
  EXPECT_EQ(bank.counters.stall_cycles, 198U);
}

TEST_F(L2Test, WriteBacksHoldUpAStreamOfWrites) {
  parameters.outstanding_writes = 1;
  build();
  for (uint64_t line = 0; line < 4; line++) send(100, MESSAGE_WRITE, line, 1, 1);
  run();
  EXPECT_EQ(replies.back()->cycle, 102 + 200 + 31U);
}

TEST_F(L2Test, AtomicsTakeEffectInOrderAndLanesAtOneAddressTakeTurns) {
  build();
  ordered_access colliding{ORDERED_ADD, 4, true};
  std::fill_n(colliding.operand, 8, 1);
  ordered_access first = colliding, spread = colliding, load{ORDERED_LOAD, 4, true};
  for (uint8_t lane = 0; lane < 8; lane++) spread.offset[lane] = 4 * lane;
  const message &miss = perform(0, first, 1), &slow = perform(1000, colliding, 0xff),
                &quick = perform(1000, spread, 0xff);
  const message &volatile_load = perform(1000, load, 1);
  run();
  EXPECT_EQ(miss.cycle, 200 + 31 + 32U);
  EXPECT_EQ(slow.cycle, 1007 + 31 + 32U);
  EXPECT_EQ(quick.cycle, 1008 + 31 + 32U);
  EXPECT_EQ(volatile_load.cycle, 1009 + 31U);
  EXPECT_EQ(colliding.value[7], 8U);
  EXPECT_EQ(spread.value[0], 9U);
  EXPECT_EQ(load.value[0], 10U);
  EXPECT_EQ(cache_find(&bank.cache, 0)->dirty, 1);
}

TEST_F(L2Test, AnAtomicBeyondMemoryFails) {
  build();
  ordered_access access{ORDERED_SWAP, 8, true};
  const message &beyond = perform(0, access, 1, MIB / LINE_BYTES);
  run();
  EXPECT_TRUE(beyond.is_reply && beyond.failed);
}

TEST_F(L2Test, AWriteThatThePolicyLeavesOutGoesStraightToDram) {
  build();
  bank.cache.policy.choose_victim = [](cache *, uint32_t, const cache_request *) { return CACHE_BYPASS; };
  for (uint64_t line = 0; line < 3; line++) send(100 * line, MESSAGE_WRITE, line, 0xf, 0xf);
  run();
  EXPECT_EQ(replies.size(), 3U);
  EXPECT_EQ(dram, (std::vector<DramAccess>{{200, MESSAGE_WRITE, 2, 0xf}}));
}

}  // namespace l2_test
