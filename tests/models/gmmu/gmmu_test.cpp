#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/gmmu/gmmu.h"
}

namespace gmmu_test {

using namespace gpuvp::test;

// The GMMU takes 10 cycles over each step. Reads, and SM n's invalidations, come back after 100 and 100 + n.
class GmmuTest : public testing::Test {
 protected:
  static constexpr uint64_t kAddress = 0x7f1234400000, kRoot = PageTables::kRoot;

  void build(simulation_mode mode = MODE_AT) {
    gpu.sms = 3;
    const auto echo = [](void *self, message *sent) {
      if (sent->is_reply) return;
      sent->is_reply = true;
      sent->cycle += 100 + (sent->kind == MESSAGE_INVALIDATE ? sent->destination : 0);
      gmmu_receive(&static_cast<GmmuTest *>(self)->model, sent);
    };
    const gmmu_setup setup{&gpu, &parameters, mode, &memory, {echo, this}, {}};
    gmmu_init(&model, &setup);
  }
  void TearDown() override { gmmu_destroy(&model); }

  message &send(uint64_t cycle, uint64_t address, uint16_t address_space = 1, message_kind kind = MESSAGE_TRANSLATE) {
    message &sent = messages.emplace_back();
    sent.cycle = cycle;
    sent.kind = kind;
    sent.address = address;
    sent.address_space = address_space;
    sent.translation.page_table_root = kRoot;
    gmmu_receive(&model, &sent);
    return sent;
  }
  message &invalidate(uint64_t cycle, uint16_t address_space = 1) {
    return send(cycle, 0, address_space, MESSAGE_INVALIDATE);
  }
  void run(uint64_t limit = NEVER) { gmmu_run(&model, 0, limit); }
  uint64_t walk(uint64_t address) { return page_table_walk(&memory, kRoot, address); }

  gpu_parameters gpu = defaults<gpu_parameters>(gpu_parameter_table);
  gmmu_parameters parameters = defaults<gmmu_parameters>(gmmu_parameter_table);
  gpuvp::SparseMemory memory{8 * MIB};
  PageTables tables{memory};
  gmmu model{};
  std::deque<message> messages;
};

TEST_F(GmmuTest, AnUntimedWalkFindsOnlyPagesThatExist) {
  const uint64_t last = tables.map(kAddress, 8 * MIB - 0x1000);
  EXPECT_EQ(walk(kAddress + 0xfff), last);
  EXPECT_EQ(walk(kAddress + 0x1000), 0U);
  EXPECT_EQ(walk(kAddress | UINT64_C(1) << 48), 0U);
  tables.map(kAddress, 8 * MIB);
  EXPECT_EQ(walk(kAddress), 0U);
  const uint64_t host = tables.map(kAddress, 8 * GIB, GPU_PAGE_HOST);
  EXPECT_EQ(walk(kAddress), host);
  tables.entry(kAddress, 0) = GPU_PAGE_VALID | GPU_PAGE_LARGE;
  EXPECT_EQ(walk(kAddress), 0U);
  const uint64_t large = tables.map(kAddress, 6 * MIB, GPU_PAGE_LARGE);
  EXPECT_EQ(walk(kAddress + MIB), large);
  tables.entry(kAddress, 2) = 8 * MIB | GPU_PAGE_VALID;
  EXPECT_EQ(walk(kAddress), 0U);
  EXPECT_EQ(page_table_walk(&memory, 8 * MIB, kAddress), 0U);
}

TEST_F(GmmuTest, EitherBitMakesALeafStandForItsLargePage) {
  build();
  const uint64_t base = tables.map(kAddress, 2 * MIB), large = base | GPU_PAGE_LARGE;
  tables.map(kAddress + 0x5000, 2 * MIB + 0x5000);
  const message &before = send(0, kAddress);
  run();
  EXPECT_EQ(before.translation.entry, base);
  tables.entry(kAddress, 1) |= GPU_PAGE_COALESCED;
  EXPECT_EQ(walk(kAddress + 0x5000), large);

  // This walk starts from the walk cache, below the parent.
  tables.entry(kAddress + 0x5000, 0) |= GPU_PAGE_DISABLED;
  const message &after = send(1000, kAddress + 0x5000), &far = send(2000, kAddress + MIB);
  run();
  EXPECT_EQ(after.translation.entry, large);
  EXPECT_EQ(far.translation.entry, large);
  EXPECT_EQ(model.counters.walk_reads, 4u + 1);
}

TEST_F(GmmuTest, ARootOfZeroMapsMemoryToItself) {
  build();
  message &inside = send(0, 8 * MIB - 1), &outside = send(0, 8 * MIB);
  inside.translation.page_table_root = outside.translation.page_table_root = 0;
  run();
  EXPECT_EQ(gpu_page_translate(inside.translation.entry, 8 * MIB - 1), 8 * MIB - 1);
  EXPECT_TRUE(inside.translation.entry & GPU_PAGE_WRITABLE);
  EXPECT_EQ(outside.translation.entry, 0U);
  EXPECT_EQ(model.counters.walks, 0U);
}

TEST_F(GmmuTest, FourReadsThenOneThenNone) {
  build();
  const uint64_t entry = tables.map(kAddress, 0x5000);
  tables.map(kAddress + 0x1000, 0x6000);
  const message &cold = send(0, kAddress), &neighbour = send(1000, kAddress + 0x1000), &hit = send(2000, kAddress + 8);
  const message &stranger = send(3000, kAddress, 2);
  run();
  EXPECT_EQ(cold.cycle, 4 * 110 + 10U);
  EXPECT_EQ(neighbour.cycle, 1000 + 110 + 10U);
  EXPECT_EQ(hit.cycle, 2000 + 10U);
  EXPECT_EQ(stranger.cycle, 3000 + 4 * 110 + 10U);
  EXPECT_EQ(cold.translation.entry, entry);
  EXPECT_EQ(hit.translation.entry, entry);
  EXPECT_EQ(model.counters.walks, 3U);
  EXPECT_EQ(model.counters.walk_reads, 9U);
}

TEST_F(GmmuTest, MissesMergeOrQueueForTheOneWalker) {
  parameters.walkers = 1;
  parameters.walk_cache_entries = 0;
  build();
  tables.map(kAddress, 2 * MIB, GPU_PAGE_LARGE);
  tables.map(kAddress + 2 * MIB, 0x5000);
  const message &first = send(0, kAddress), &same_page = send(1, kAddress + 8);
  const message &same_large_page = send(2, kAddress + MIB), &other = send(3, kAddress + 2 * MIB);
  run();
  EXPECT_EQ(first.cycle, 3 * 110 + 10U);
  EXPECT_EQ(same_page.cycle, first.cycle);
  EXPECT_EQ(same_large_page.cycle, first.cycle);
  EXPECT_EQ(other.cycle, 7 * 110 + 10U);
  EXPECT_EQ(model.counters.walks, 2U);
  EXPECT_EQ(model.counters.merged_misses, 2U);
}

TEST_F(GmmuTest, AFaultIsNotRemembered) {
  build();
  const message &before = send(0, kAddress), &after = send(1000, kAddress);
  run(1000);
  const uint64_t entry = tables.map(kAddress, 0x5000);
  run();
  EXPECT_EQ(before.translation.entry, 0U);
  EXPECT_EQ(after.translation.entry, entry);
  EXPECT_EQ(model.counters.faults, 1U);
}

TEST_F(GmmuTest, AnInvalidationWaitsForEverySmAndSparesOtherSpaces) {
  build();
  tables.map(kAddress, 0x5000);
  send(0, kAddress, 1);
  send(0, kAddress, 2);
  const message &first = invalidate(1000), &second = invalidate(1001, 3);
  const message &dropped = send(2000, kAddress, 1), &spared = send(2000, kAddress, 2);
  run();
  EXPECT_EQ(first.cycle, 1000 + 10 + 102 + 10U);
  EXPECT_EQ(second.cycle, first.cycle + 112);
  EXPECT_EQ(dropped.cycle, 2000 + 4 * 110 + 10U);
  EXPECT_EQ(spared.cycle, 2000 + 10U);
}

TEST_F(GmmuTest, AWalkUnderWayForgetsATableThatWasInvalidated) {
  build();
  tables.map(kAddress, 0x5000);
  const message &request = send(0, kAddress);
  run(400);  // the last read, of the old table, is out
  tables.entry(kAddress, 1) = 0;
  const uint64_t entry = tables.map(kAddress, 0x6000);
  invalidate(400);
  run();
  EXPECT_EQ(request.translation.entry, entry);
}

TEST_F(GmmuTest, InLtAWalkReadsAtOnceAndLateMessagesAreTakenAtTheStart) {
  build(MODE_LT);
  const uint64_t entry = tables.map(kAddress, 0x5000);
  const message &late = send(5, kAddress), &ahead = send(5000, kAddress);
  EXPECT_EQ(gmmu_run(&model, 1000, 2000), NEVER);
  EXPECT_EQ(late.cycle, 1010U);
  EXPECT_EQ(late.translation.entry, entry);
  EXPECT_EQ(ahead.cycle, 5010U);
}

TEST_F(GmmuTest, TimedAndUntimedWalksAgreeOnTablesOfGarbage) {
  parameters.walkers = 3;
  parameters.base_entries = parameters.large_entries = parameters.walk_cache_entries = 4;
  build();
  std::mt19937_64 random(6);
  for (uint64_t index = 0; index < 16 * GPU_PAGE_TABLE_ENTRIES; index++) {
    const uint64_t plausible = kRoot + random() % 16 * 0x1000 + (random() % 4 ? GPU_PAGE_VALID : random() % 16);
    reinterpret_cast<uint64_t *>(memory.bytes + kRoot)[index] = random() % 8 ? plausible : random();
  }
  for (uint64_t cycle = 0; cycle < 2000; cycle++) send(50 * cycle, random() & UINT64_C(0x18180c0603fff));
  run();
  for (const message &reply : messages) {
    ASSERT_TRUE(reply.is_reply);
    ASSERT_EQ(reply.translation.entry, walk(reply.address));
    ASSERT_TRUE(reply.translation.entry & GPU_PAGE_HOST ||
                gpu_page_translate(reply.translation.entry, reply.address) < memory.size);
  }
  EXPECT_GT(model.counters.faults, 100U);
  EXPECT_LT(model.counters.faults, 1900U);
  EXPECT_EQ(model.counters.misses, model.counters.walks + model.counters.merged_misses);
}

}  // namespace gmmu_test
