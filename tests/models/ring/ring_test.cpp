#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/ring/ring.h"
}

namespace ring_test {

using namespace gpuvp::test;

// With the defaults the grid is 4 by 4, and SM n and bank n are at stop n. A hop takes 4 cycles, on top of 64.
class RingTest : public testing::Test {
 protected:
  static constexpr uint16_t kBank = 16;

  void build(uint32_t sms = 16, uint32_t banks = 16) {
    gpu.sms = sms;
    gpu.banks = banks;
    const trace_scope no_trace{};
    rings_destroy(&model);
    rings_init(&model, &gpu, &parameters, MODE_AT, &no_trace);
    for (uint32_t endpoint = 0; endpoint < endpoint_count(&gpu); endpoint++) {
      rings_connect(&model, endpoint, delivered.port());
    }
  }
  void TearDown() override { rings_destroy(&model); }

  message &send(uint64_t cycle, uint16_t source, uint16_t destination, message_kind kind = MESSAGE_READ,
                bool is_reply = false, uint8_t sectors = 1) {
    message &sent = messages.emplace_back();
    sent.cycle = cycle;
    sent.source = source;
    sent.destination = destination;
    sent.kind = kind;
    sent.is_reply = is_reply;
    sent.sectors = sectors;
    sent.tag = messages.size();
    rings_inject(&model, &sent);
    return sent;
  }

  void run(uint64_t window = 64) {
    for (uint64_t start = 0; start != NEVER;) start = rings_run(&model, start, start + window);
  }

  gpu_parameters gpu = defaults<gpu_parameters>(gpu_parameter_table);
  ring_parameters parameters = defaults<ring_parameters>(ring_parameter_table);
  rings model{};
  std::deque<message> messages;
  Outbox delivered;
};

TEST_F(RingTest, ThereAndBackIsOnceRoundARowAndAColumn) {
  build();
  const message &local = send(100, 5, kBank + 5), &there = send(200, 0, kBank + 5), &back = send(300, kBank + 5, 0);
  run();
  EXPECT_EQ(local.cycle, 100 + 64U);
  EXPECT_EQ(there.cycle, 200 + 64 + 2 * 4U);
  EXPECT_EQ(back.cycle, 300 + 64 + 6 * 4U);
  EXPECT_EQ(model.counters.hops, 8U);
  EXPECT_EQ(model.counters.wait_cycles, 0U);
}

TEST_F(RingTest, ALineTakesThreeCyclesThroughEachPort) {
  build();
  const message &first = send(100, kBank, 0, MESSAGE_READ, true, 0xf),
                &second = send(100, kBank, 0, MESSAGE_READ, true, 0xf);
  run();
  EXPECT_EQ(first.cycle, 100 + 2 + 2 + 64U);
  EXPECT_EQ(second.cycle, first.cycle + 2);
  EXPECT_EQ(model.counters.bytes, 2 * 136U);
}

TEST_F(RingTest, AReservedSlotDelaysOnlyItsOwnClassAndCycle) {
  parameters.link_bytes = RING_HEADER_BYTES;
  build();
  const message &reserver = send(100, 0, kBank + 2);  // takes link 1 in cycle 104
  const message &before = send(101, 1, kBank + 2), &clashing = send(104, 1, kBank + 2);
  const message &reply = send(104, 1, kBank + 2, MESSAGE_WRITE, true);
  run();
  EXPECT_EQ(reserver.cycle, 108 + 64U);
  EXPECT_EQ(before.cycle, 105 + 64U);
  EXPECT_EQ(clashing.cycle, 109 + 64U);
  EXPECT_EQ(reply.cycle, 108 + 64U);
  EXPECT_EQ(model.counters.wait_cycles, 1U);
}

TEST_F(RingTest, TheLowerEndpointWinsATie) {
  parameters.link_bytes = RING_HEADER_BYTES;
  build();
  const message &higher = send(100, kBank, 1), &lower = send(100, 0, 1);
  run();
  EXPECT_EQ(lower.cycle, 104 + 64U);
  EXPECT_EQ(higher.cycle, 105 + 64U);
}

TEST_F(RingTest, AnInvalidationStaysBehindEarlierTranslations) {
  parameters.link_bytes = RING_HEADER_BYTES;
  build();
  for (int count = 0; count < 10; count++) send(100, gmmu_endpoint(&gpu), 3, MESSAGE_TRANSLATE, true);
  const message &invalidation = send(101, gmmu_endpoint(&gpu), 3, MESSAGE_INVALIDATE);
  run();
  EXPECT_EQ(delivered.back(), &invalidation);
}

TEST(RingMessage, SizeFollowsKindSectorsAndLanes) {
  const auto sizes = [](message sent) {
    const uint32_t request = ring_message_bytes(&sent);
    sent.is_reply = true;
    return std::pair{request, ring_message_bytes(&sent)};
  };
  message sent{};
  sent.sectors = 0b1011;
  EXPECT_EQ(sizes(sent), std::pair(8U, 104U));
  sent.kind = MESSAGE_WRITE;
  EXPECT_EQ(sizes(sent), std::pair(104U, 8U));
  sent.kind = MESSAGE_TRANSLATE;
  EXPECT_EQ(sizes(sent), std::pair(16U, 16U));

  ordered_access access{ORDERED_ADD, 4, false};
  sent.kind = MESSAGE_PERFORM;
  sent.ordered = {&access, 0b111};
  EXPECT_EQ(sizes(sent), std::pair(8U + 3 * 5, 8U));
  access = {ORDERED_COMPARE_AND_SWAP, 8, true};
  EXPECT_EQ(sizes(sent), std::pair(8U + 3 * 17, 8U + 3 * 8));
  access = {ORDERED_LOAD, 2, true};
  EXPECT_EQ(sizes(sent), std::pair(8U + 3, 8U + 3 * 2));
}

TEST_F(RingTest, TheHubHasPortsOfItsOwnWidth) {
  parameters.port_bytes = 8;
  parameters.hub_port_bytes = 64;
  build(1, 1);
  const message &from_hub = send(0, hub_endpoint(&gpu), 1, MESSAGE_WRITE, false, 0b1111);
  const message &from_sm = send(100, 0, 1, MESSAGE_WRITE, false, 0b1111);
  run();
  EXPECT_EQ(from_hub.cycle, 64U + 135 / 64 + 135 / 8);
  EXPECT_EQ(from_sm.cycle, 100U + 64 + 135 / 8 + 135 / 8);
}

TEST_F(RingTest, CrowdedTrafficKeepsItsOrderAndIgnoresTheWindow) {
  parameters.link_bytes = 24;
  parameters.port_bytes = 32;
  for (const auto &[sms, banks] : {std::pair{1U, 1U}, {3U, 1U}, {7U, 5U}, {300U, 2U}}) {
    std::vector<std::vector<uint64_t>> arrivals;
    for (const uint64_t window : {1, 13, 64}) {
      build(sms, banks);
      messages.clear();
      delivered.clear();
      std::mt19937 random(sms);
      const uint32_t endpoints = endpoint_count(&gpu);
      for (uint32_t count = 0; count < 2000; count++) {
        send(count / 4, random() % endpoints, random() % endpoints, MESSAGE_WRITE, random() % 2, random() % 16);
      }
      run(window);
      ASSERT_EQ(delivered.size(), messages.size());
      std::map<std::tuple<uint16_t, uint16_t, bool>, const message *> latest;
      for (const message *got : delivered) {
        const message *&previous = latest[{got->source, got->destination, got->is_reply}];
        ASSERT_TRUE(!previous || (previous->tag < got->tag && previous->cycle <= got->cycle));
        previous = got;
      }
      arrivals.emplace_back();
      for (const message &sent : messages) arrivals.back().push_back(sent.cycle);
      EXPECT_EQ(arrivals.back(), arrivals.front());
    }
  }
}

TEST(LinkTable, AgreesWithAPlainArray) {
  constexpr uint32_t kWidth = 40;
  std::mt19937 random(4);
  const trace_scope no_trace{};
  link_table table{};
  link_table_init(&table, 2, kWidth, &no_trace);
  std::vector<uint32_t> used[2] = {std::vector<uint32_t>(1 << 17), std::vector<uint32_t>(1 << 17)};
  for (uint64_t step = 0, now = 0; step < 4000; step++) {
    now += random() % 500 ? random() % 2 : 2000;
    link_table_forget_before(&table, now);
    const uint32_t link = random() % 2, bytes = 1 + random() % 136;
    const uint64_t wanted = now + random() % 100;
    uint64_t cycle = wanted;
    for (uint32_t left = bytes;; cycle++) {
      const uint32_t part = std::min(left, kWidth - used[link].at(cycle));
      used[link][cycle] += part;
      if ((left -= part) == 0) break;
    }
    ASSERT_EQ(link_table_reserve(&table, link, wanted, bytes), cycle) << step;
  }
  link_table_destroy(&table);
}

}  // namespace ring_test
