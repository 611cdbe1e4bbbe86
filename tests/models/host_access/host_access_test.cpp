#include <gtest/gtest.h>

#include <list>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/host_access/host_access.h"
}

namespace gpuvp::test {
namespace {

// Two lines at once, over a link that answers in 1000 cycles.
class HostAccessModel : public testing::Test {
 protected:
  struct Access : message {
    ordered_access lanes;
  };

  HostAccessModel() {
    const host_access_setup setup{{2}, answers.port(), to_link.port(), {}};
    host_access_init(&model, &setup);
  }
  ~HostAccessModel() override { host_access_destroy(&model); }

  // Of single bytes, each lane with the same operand.
  Access &submit(uint64_t line, ordered_operation operation, const std::vector<uint8_t> &offsets, uint64_t operand) {
    Access &access = accesses.emplace_back();
    access.kind = MESSAGE_PERFORM;
    access.address = line;
    access.ordered = {&access.lanes, (UINT64_C(1) << offsets.size()) - 1};
    access.lanes.operation = operation;
    access.lanes.bytes = 1;
    std::copy(offsets.begin(), offsets.end(), access.lanes.offset);
    std::fill_n(access.lanes.operand, offsets.size(), operand);
    host_access_receive(&model, &access);
    return access;
  }

  void settle() {
    while (model.inbox.head) {
      host_access_run(&model, model.inbox.head->cycle, model.inbox.head->cycle + 1);
      while (!to_link.empty()) {
        const dma &request = *reinterpret_cast<dma *>(to_link[0]);
        transfers += (request.is_write ? "w" : "r") + std::to_string(request.message.address) + "+" +
                     std::to_string(request.bytes) + " ";
        host_access_receive(&model, perform_dma(to_link.take(), host, 1000));
      }
    }
  }

  std::vector<uint8_t> host = std::vector<uint8_t>(512, 10);
  host_access model{};
  Outbox answers, to_link;
  std::list<Access> accesses;
  std::string transfers;
};

TEST_F(HostAccessModel, AStoreReadsNothingAndWritesOnlyItsBytes) {
  const Access &store = submit(128, ORDERED_STORE, {4, 5, 127}, 0);
  settle();
  EXPECT_EQ(transfers, "w132+2 w255+1 ");
  EXPECT_EQ(store.cycle, 1000u);
  EXPECT_EQ(std::count(host.begin(), host.end(), 0), 3);
}

TEST_F(HostAccessModel, AtomicsOnALineTakeTurns) {
  const Access &first = submit(0, ORDERED_ADD, {3, 3, 9}, 1), &second = submit(0, ORDERED_ADD, {3}, 5);
  settle();
  EXPECT_EQ(transfers, "r3+7 w3+1 w9+1 r3+1 w3+1 ");
  EXPECT_EQ(first.cycle, 2000u);
  EXPECT_EQ(second.cycle, 4000u);
  EXPECT_EQ(first.lanes.value[1], 11u);
  EXPECT_EQ(second.lanes.value[0], 12u);
  EXPECT_EQ(host[3], 17);
}

TEST_F(HostAccessModel, AnAtomicThatChangesNothingWritesNothing) {
  submit(0, ORDERED_COMPARE_AND_SWAP, {3}, 1);
  settle();
  EXPECT_EQ(transfers, "r3+1 ");
}

TEST_F(HostAccessModel, LinesOverlapUpToTheLimitAndARefusalIsPassedOn) {
  const Access &first = submit(0, ORDERED_LOAD, {0}, 0), &second = submit(128, ORDERED_LOAD, {0}, 0);
  const Access &refused = submit(512, ORDERED_ADD, {0}, 1);
  settle();
  EXPECT_EQ(first.cycle, 1000u);
  EXPECT_EQ(second.cycle, 1000u);
  EXPECT_EQ(refused.cycle, 2000u);
  EXPECT_FALSE(second.failed);
  EXPECT_TRUE(refused.failed);
  EXPECT_EQ(model.line_count, 0u);
}

}  // namespace
}  // namespace gpuvp::test
