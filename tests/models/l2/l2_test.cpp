#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <tuple>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/l2/hints.h"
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

// Whole lines, each access done before the next. Lines 0 to 3 are the talk's a0 to a3, and 4 to 7 its b0 to b3.
class L2Hints : public L2Test {
 protected:
  // Load hits, and then lines read from DRAM, written to it, and left dirty.
  using Tally = std::tuple<uint64_t, uint64_t, uint64_t, uint64_t>;

  void access(message_kind kind, uint64_t line, cache_hint hint = CACHE_HINT_NONE, uint8_t sectors = 0xf) {
    const uint64_t hits = bank.counters.hits;
    send(now += 1000, kind, line, sectors, kind == MESSAGE_WRITE ? sectors : 0).hint = hint;
    run();
    load_hits += kind == MESSAGE_READ && bank.counters.hits > hits;
  }

  bool holds(uint32_t line) const { return cache_find_in(&bank.cache, 0, line); }

  Tally replay(cache_hint stores, cache_hint loads, bool loads_b = false, cache_hint b_loads = CACHE_HINT_NONE) {
    l2_bank_destroy(&bank);
    build();
    dram.clear();
    now = load_hits = 0;
    for (uint64_t line = 0; line < 4; line++) access(MESSAGE_WRITE, line, stores);
    for (uint64_t line = 4; line < 8 && loads_b; line++) access(MESSAGE_READ, line, b_loads);
    for (uint64_t line = 0; line < 4; line++) access(MESSAGE_READ, line, loads);
    uint64_t reads = 0;
    for (const DramAccess &each : dram) reads += std::get<1>(each) == MESSAGE_READ;
    const cache_line *lines = cache_set_lines(&bank.cache, 0);
    return {load_hits, reads, dram.size() - reads, (lines[0].dirty != 0) + (lines[1].dirty != 0)};
  }

  static constexpr cache_hint kPlain = CACHE_HINT_NONE, kCp = CACHE_HINT_BUFFER, kCc = CACHE_HINT_BYPASS;
  uint64_t now = 0, load_hits = 0;
};

TEST_F(L2Hints, BufferingKeepsTheFirstLinesForTheNextKernel) {
  EXPECT_EQ(replay(kPlain, kPlain), Tally(0, 4, 4, 0));
  EXPECT_EQ(replay(kCp, kPlain), Tally(2, 2, 4, 0));
  EXPECT_EQ(replay(kCp, kCc), Tally(2, 2, 2, 2));
  EXPECT_EQ(std::pair(bank.counters.buffered_lines, bank.counters.consumed_lines), std::pair(2UL, 2UL));
  EXPECT_EQ(std::pair(bank.counters.bypassed_writes, bank.counters.bypassed_reads), std::pair(8UL, 8UL));
}

TEST_F(L2Hints, OtherLoadsUndoBufferingUnlessTheyBypass) {
  EXPECT_EQ(replay(kPlain, kPlain, true), Tally(0, 8, 4, 0));
  EXPECT_EQ(replay(kCp, kPlain, true), Tally(0, 8, 4, 0));
  EXPECT_EQ(bank.counters.lost_lines, 2U);
  EXPECT_EQ(replay(kCp, kPlain, true, kCc), Tally(2, 6, 4, 0));
  EXPECT_EQ(replay(kCp, kCc, true, kCc), Tally(2, 6, 2, 2));
}

TEST_F(L2Hints, AreHonouredOnlyAsTheKeysSay) {
  parameters.read_bypass = false;
  EXPECT_EQ(replay(kCp, kCc), Tally(2, 2, 4, 0));
  parameters.write_buffering = false;
  EXPECT_EQ(replay(kCp, kCc), Tally(0, 4, 4, 0));
}

TEST_F(L2Hints, APlainStoreSparesABufferedLineUntilItIsReadOrFreed) {
  build();
  access(MESSAGE_WRITE, 0);
  access(MESSAGE_WRITE, 0, kCp);
  access(MESSAGE_WRITE, 1);
  access(MESSAGE_WRITE, 2, kCp);
  access(MESSAGE_WRITE, 3);
  EXPECT_TRUE(holds(0) && holds(2));
  access(MESSAGE_READ, 2);
  access(MESSAGE_WRITE, 3, kCp);
  EXPECT_TRUE(holds(0) && holds(3));
  l2_bank_unbuffer(&bank, now + 1500);
  access(MESSAGE_WRITE, 4);
  EXPECT_FALSE(holds(4));
  access(MESSAGE_WRITE, 4);
  EXPECT_TRUE(holds(3) && holds(4));
}

TEST_F(L2Hints, AStreamedLineGoesFirstUntilItIsUsedPlainly) {
  build();
  access(MESSAGE_READ, 0);
  access(MESSAGE_READ, 1, CACHE_HINT_STREAM);
  access(MESSAGE_WRITE, 2, CACHE_HINT_STREAM);
  EXPECT_TRUE(holds(0) && holds(2));
  access(MESSAGE_READ, 2);
  access(MESSAGE_READ, 3);
  EXPECT_TRUE(holds(2) && holds(3));
}

TEST_F(L2Hints, AMissThatOthersJoinIsNotBypassed) {
  build();
  send(0, MESSAGE_READ, 0, 1).hint = kCc;
  send(1, MESSAGE_READ, 0, 1);
  send(2, MESSAGE_READ, 1, 1).hint = kCc;
  send(3, MESSAGE_WRITE, 1, 1).hint = kCp;
  run();
  EXPECT_TRUE(holds(0) && holds(1));
  EXPECT_EQ(bank.counters.buffered_lines, 1U);
}

// Every stored sector reaches DRAM or is still dirty, and no store pushes out a line that nobody has read.
TEST_F(L2Hints, RandomAccessesLoseNoStore) {
  parameters.ways = 4;
  parameters.bytes = 4 * LINE_BYTES;
  build();
  std::mt19937 random(9);
  uint8_t unwritten[12] = {};
  for (int step = 0; step < 3000; step++) {
    const uint32_t line = random() % 12;
    const bool stores = random() % 2;
    const uint8_t sectors = 1 + random() % 15;
    const cache_hint hints[] = {kPlain, CACHE_HINT_STREAM, stores ? kCp : kCc};
    const uint64_t lost = bank.counters.lost_lines;
    now = 0;
    dram.clear();
    access(stores ? MESSAGE_WRITE : MESSAGE_READ, line, hints[random() % 3], sectors);
    if (stores) unwritten[line] |= sectors;
    for (const auto &[cycle, kind, number, moved] : dram) unwritten[number] &= kind == MESSAGE_WRITE ? ~moved : 0xf;
    uint64_t buffered = 0;
    for (uint32_t number = 0; number < 12; number++) {
      const cache_line *held = cache_find_in(&bank.cache, 0, number);
      ASSERT_EQ(held ? held->dirty : 0, unwritten[number]) << step;
      buffered += held && held->note & LINE_IS_BUFFERED;
    }
    ASSERT_EQ(bank.counters.buffered_lines - bank.counters.consumed_lines - bank.counters.lost_lines, buffered);
    ASSERT_TRUE(!stores || bank.counters.lost_lines == lost);
    bank.port_free = 0;
  }
}

}  // namespace l2_test
