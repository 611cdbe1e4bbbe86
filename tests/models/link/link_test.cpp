#include <gtest/gtest.h>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/link/link.h"
}

namespace gpuvp::test {
namespace {

class LinkModel : public testing::Test {
 protected:
  // A byte a nanosecond, 100 ns each way, and 32 bytes on top of each packet.
  LinkModel() {
    auto parameters = defaults<link_parameters>(link_parameter_table);
    parameters.bytes_per_second = 1000000000;
    parameters.latency_picoseconds = 100 * NANOSECONDS;
    link_init(&model, &parameters, &no_trace);
  }
  const trace_scope no_trace{};
  struct link model{};
};

TEST_F(LinkModel, AWritePaysForEachPacketAndQueuesBehindTheLast) {
  EXPECT_EQ(link_start_dma(&model, 0, 129, true), (129 + 2 * 32 + 100) * NANOSECONDS);
  EXPECT_EQ(link_start_dma(&model, 0, 8, true), (193 + 8 + 32 + 100) * NANOSECONDS);
  EXPECT_EQ(link_start_dma(&model, 1000 * NANOSECONDS, 8, true), (1000 + 8 + 32 + 100) * NANOSECONDS);
  EXPECT_EQ(model.counters.dma_write_bytes, 145u);
}

TEST_F(LinkModel, AReadSendsRequestsUpAndItsDataComeDownBesideOtherWrites) {
  const uint64_t asked = link_start_dma(&model, 0, 1024, false);
  EXPECT_EQ(asked, (2 * 32 + 100) * NANOSECONDS);
  link_start_dma(&model, 0, 4096, true);
  EXPECT_EQ(link_return_data(&model, asked, 1024), asked + (1024 + 8 * 32 + 100) * NANOSECONDS);
}

TEST_F(LinkModel, TheHostWaitsForAReadButNotForAWrite) {
  const link_delays write = link_host_access(&model, 0, 0, 4, true), read = link_host_access(&model, 0, 0, 4, false);
  EXPECT_EQ(write.release, 36 * NANOSECONDS);
  EXPECT_EQ(write.arrival, 136 * NANOSECONDS);
  EXPECT_EQ(read.arrival, 132 * NANOSECONDS);
  EXPECT_EQ(read.release, (132 + 136) * NANOSECONDS);
}

TEST_F(LinkModel, AHostAccessDelaysABusyChannelButBooksNoIdleOne) {
  link_host_access(&model, 5000 * NANOSECONDS, 0, 4, true);
  EXPECT_EQ(link_return_data(&model, 0, 128), (160 + 100) * NANOSECONDS);
  link_host_access(&model, 10 * NANOSECONDS, 0, 4, true);
  EXPECT_EQ(link_return_data(&model, 0, 128), (160 + 36 + 160 + 100) * NANOSECONDS);
}

}  // namespace
}  // namespace gpuvp::test
