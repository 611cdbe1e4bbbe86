// The driver's streams, and copies with rows, against a mock of the GPU and of the system.
#include <gtest/gtest.h>

#include <list>
#include <random>

#include "tests/sw/driver/mock_gpu.hpp"

namespace gpuvp::test {
namespace {

// Of 12 queues, one is the driver's, seven are kept for programs and four may be lent.
class DriverStreams : public testing::Test {
 protected:
  static uint32_t create(Client &owner, uint32_t flags = 0, uint32_t priority = 0) {
    gpuvp_stream_request stream{0, flags, priority};
    return owner.request(GPUVP_CREATE_STREAM, stream) == GPUVP_OK ? stream.queue : 0;
  }

  static int start(Client &owner, uint32_t stream, uint64_t entry, uint32_t stack_bytes = 0) {
    gpuvp_launch_request launch{stream, 0, entry, {1, 1, 1}, {1024, 1, 1}};
    launch.stack_bytes = stack_bytes;
    return owner.request(GPUVP_LAUNCH, launch);
  }

  static int wait_for_all(Client &owner) { return owner.wait(0, GPUVP_WAIT_ALL_STREAMS); }

  uint64_t hold(uint32_t stream) {
    gpuvp_fence_request request{stream, 0, 0};
    EXPECT_EQ(client.request(GPUVP_HOLD, request), GPUVP_OK);
    return request.fence;
  }
  void release(uint64_t fence) { EXPECT_EQ(client.request(GPUVP_RELEASE, gpuvp_fence_request{0, 0, fence}), GPUVP_OK); }

  // The entries of the kernels that can now run.
  std::set<uint64_t> run() {
    gpu.launches.clear();
    for (int round = 0; round < 4; round++) gpu.run();
    std::set<uint64_t> entries;
    for (const MockGpu::Launch &launch : gpu.launches) entries.insert(launch.command.entry);
    return entries;
  }

  MockGpu gpu{32 << 20, driver_options{DRIVER_PAGES_LARGE}, 12};
  Client client{gpu.driver};
};

TEST_F(DriverStreams, TheDefaultStreamIsInOrderWithBlockingStreamsAlone) {
  const uint32_t held = create(client), other = create(client), apart = create(client, GPUVP_STREAM_NON_BLOCKING);
  const uint64_t fence = hold(held);
  start(client, held, 1);
  start(client, other, 2);
  start(client, 0, 3);
  start(client, other, 4);
  start(client, apart, 5);
  EXPECT_EQ(run(), (std::set<uint64_t>{2, 5}));
  release(fence);
  EXPECT_EQ(run(), (std::set<uint64_t>{1, 3, 4}));
  EXPECT_EQ(gpu.launches.at(1).command.entry, 3u);
}

TEST_F(DriverStreams, IdleQueuesAreTakenBackAndBusyOnesLeaveRoomForPrograms) {
  std::vector<uint64_t> holds;
  for (int i = 0; i < 6; i++) holds.push_back(hold(create(client, GPUVP_STREAM_NON_BLOCKING)));
  std::list<Client> others;
  for (int i = 0; i < 6; i++) EXPECT_TRUE(others.emplace_back(gpu.driver).is_open());
  EXPECT_FALSE(Client(gpu.driver).is_open());

  for (uint64_t fence : holds) release(fence);
  EXPECT_EQ(wait_for_all(client), GPUVP_OK);
  for (int i = 0; i < 4; i++) EXPECT_TRUE(others.emplace_back(gpu.driver).is_open());
  start(client, 1, 7);  // on the default stream's queue
  EXPECT_EQ(run(), std::set<uint64_t>{7});
  EXPECT_EQ(wait_for_all(client), GPUVP_OK);
  others.clear();
  hold(1);
  start(client, 2, 8);
  EXPECT_EQ(run(), std::set<uint64_t>{8});
  EXPECT_EQ(client.wait(holds[0], GPUVP_WAIT_QUERY), GPUVP_OK);
}

TEST_F(DriverStreams, KernelsThatMayRunTogetherShareNoStacks) {
  const uint32_t first = create(client), second = create(client), third = create(client);
  const uint64_t fence = hold(first);
  start(client, first, 1, 1024);
  start(client, second, 2, 1024);
  EXPECT_EQ(run(), std::set<uint64_t>{2});
  EXPECT_EQ(gpu.launches.at(0).command.stack_address, GPUVP_STACK_POOL_START + (1 << 20));
  start(client, third, 3, 15 << 10);  // there is no room for this one beside the others
  EXPECT_EQ(gpu.launches.size(), 1u);
  EXPECT_EQ(run(), std::set<uint64_t>{});
  release(fence);
  EXPECT_EQ(run(), (std::set<uint64_t>{1, 3}));
}

TEST_F(DriverStreams, AFaultInOneEndsThemAll) {
  const uint32_t endless = create(client), faulty = create(client);
  start(client, endless, MockGpu::kEndlessEntry);
  start(client, faulty, MockGpu::kFaultingEntry);
  EXPECT_EQ(client.request(GPUVP_WAIT, gpuvp_wait_request{endless, 0, GPUVP_FENCE_ALL_WORK}),
            GPUVP_FAULT_ILLEGAL_ADDRESS);
  EXPECT_EQ(start(client, 0, 1), GPUVP_FAULT_ILLEGAL_ADDRESS);
}

TEST_F(DriverStreams, RefuseNumbersAndFencesThatWereNotHandedOut) {
  const uint32_t stream = create(client);
  EXPECT_EQ(client.request(GPUVP_DESTROY_STREAM, gpuvp_stream_request{stream, 0, 0}), GPUVP_OK);
  for (uint32_t number : {stream, 1000u}) {
    EXPECT_EQ(start(client, number, 1), GPUVP_INVALID_VALUE);
    EXPECT_EQ(client.request(GPUVP_DESTROY_STREAM, gpuvp_stream_request{number, 0, 0}), GPUVP_INVALID_VALUE);
  }
  for (uint32_t request : {GPUVP_FOLLOW, GPUVP_RELEASE, GPUVP_WAIT}) {
    for (uint64_t fence : {UINT64_C(1) << 40, UINT64_C(1) << 56}) {
      EXPECT_EQ(client.request(request, gpuvp_fence_request{0, 0, fence}), GPUVP_INVALID_VALUE);
    }
  }
}

TEST_F(DriverStreams, RunWhereverTheHostRunsOutOfMemory) {
  for (int64_t allowed = 0; allowed < 6; allowed++) {
    Client other(gpu.driver);
    gpu.allocations_left = allowed;
    for (int i = 0; i < 3; i++) EXPECT_EQ(start(other, create(other), 1), GPUVP_OK);
    gpu.allocations_left = -1;
    EXPECT_EQ(wait_for_all(other), GPUVP_OK);
  }
  EXPECT_EQ(gpu.launches.size(), 18u);
}

TEST_F(DriverStreams, RowsOfAnyShapeCrossScatteredPagesAndLeaveTheirGapsAlone) {
  constexpr uint64_t BYTES = 0x20000;
  std::mt19937 random(5);
  const uint64_t buffer = client.allocate(BYTES);
  std::string source(BYTES, 0);
  for (char &byte : source) byte = static_cast<char>(random() | 1);
  for (int round = 0; round < 60; round++) {
    const uint64_t bytes = 1 + random() % (round % 2 ? 6000 : 60), start = random() % 5000;
    const uint64_t host_pitch = bytes + random() % (round % 3 ? 50 : 9000), gpu_pitch = bytes + random() % 50;
    const uint64_t rows = 1 + random() % std::min<uint64_t>(200, (BYTES - start) / std::max(host_pitch, gpu_pitch));
    std::string back(BYTES, 0), expected = back;
    for (uint64_t at = start; at < start + rows * host_pitch; at += host_pitch)
      expected.replace(at, bytes, source, at, bytes);
    const uint64_t from = address_of(&source[start]), to = address_of(&back[start]);
    ASSERT_EQ(client.request(GPUVP_COPY, gpuvp_copy_request{0, 0, buffer, from, bytes, rows, gpu_pitch, host_pitch}),
              GPUVP_OK);
    ASSERT_EQ(client.request(GPUVP_COPY, gpuvp_copy_request{0, 0, to, buffer, bytes, rows, host_pitch, gpu_pitch}),
              GPUVP_OK);
    ASSERT_TRUE(back == expected) << round;
  }
  EXPECT_EQ(client.request(GPUVP_FILL, gpuvp_fill_request{0, 0, buffer, 8, 2, BYTES - 7}), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.request(GPUVP_FILL, gpuvp_fill_request{0, 0, buffer, 8, 3, UINT64_C(1) << 63}), GPUVP_INVALID_VALUE);
}

}  // namespace
}  // namespace gpuvp::test
