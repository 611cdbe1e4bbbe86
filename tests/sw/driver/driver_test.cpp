// The driver, compiled natively, against a mock of the GPU and of the system.
#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <random>

#include "tests/sw/driver/mock_gpu.hpp"

extern "C" {
#include "models/common/parameter.h"
}

namespace gpuvp::test {
namespace {

std::string noise(uint64_t bytes, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string text;
  for (int i = 0; i < 251; i++) text += static_cast<char>(random() | 1);
  while (text.size() < bytes) text += text;
  text.resize(bytes);
  return text;
}

std::string read_back(Client &client, uint64_t address, uint64_t bytes, uint32_t flags = 0) {
  std::string text(bytes, '?');
  EXPECT_EQ(client.copy(address_of(text.data()), address, bytes, flags), GPUVP_OK);
  return text;
}

int write_to(Client &client, uint64_t address, const std::string &text) {
  return client.copy(address, address_of(text.data()), text.size());
}

gpuvp_launch_request kernel(uint32_t blocks = 1, uint32_t threads = 32, uint32_t stack_bytes = 0) {
  gpuvp_launch_request launch{};
  launch.grid_size[0] = blocks;
  launch.block_size[0] = threads;
  launch.grid_size[1] = launch.grid_size[2] = launch.block_size[1] = launch.block_size[2] = 1;
  launch.registers = 16;
  launch.stack_bytes = stack_bytes;
  return launch;
}

gpuvp_launch_request kernel_at(uint64_t entry) {
  gpuvp_launch_request launch = kernel();
  launch.entry = entry;
  return launch;
}

struct HostPages {
  static constexpr uint64_t kBytes = 12 * NativeHost::kPageBytes;
  alignas(NativeHost::kPageBytes) char bytes[kBytes] = {};
  uint64_t address() const { return address_of(bytes); }
};

class Driver : public testing::TestWithParam<driver_pages> {
 protected:
  static uint64_t page_bytes() { return GetParam() == DRIVER_PAGES_LARGE ? 2 * MIB : 4 * KIB; }

  MockGpu gpu{32 * MIB, GetParam()};
  Client client{gpu.driver};
};

constexpr const char *kPolicyNames[] = {"base", "large", "mosaic"};
INSTANTIATE_TEST_SUITE_P(Pages, Driver, testing::Values(DRIVER_PAGES_BASE, DRIVER_PAGES_LARGE, DRIVER_PAGES_MOSAIC),
                         [](const auto &test) { return kPolicyNames[test.param]; });

TEST_P(Driver, SmallAllocationsShareAPageUntilTheLastIsFreed) {
  uint64_t all_free = client.free_bytes();
  uint64_t first = client.allocate(100), second = client.allocate(600), third = client.allocate(1);
  EXPECT_EQ(second, first + 512);
  EXPECT_EQ(third, second + 1024);
  gpu.run();
  EXPECT_EQ(gpu_page_bytes(gpu.walk(0, first)), page_bytes());
  EXPECT_EQ(gpu.walk(0, first + page_bytes()), 0u);

  EXPECT_EQ(client.free(first), GPUVP_OK);
  EXPECT_EQ(client.free(third), GPUVP_OK);
  gpu.run();
  EXPECT_NE(gpu.walk(0, first), 0u);
  EXPECT_EQ(client.free(second), GPUVP_OK);
  gpu.run();
  EXPECT_EQ(gpu.walk(0, first), 0u);
  EXPECT_EQ(client.free_bytes(), all_free);
}

TEST_P(Driver, RunsOutOfMemoryAndRecovers) {
  uint64_t all_free = client.free_bytes();
  for (uint64_t bytes : {all_free + 1, 200 * GIB, UINT64_MAX}) {
    EXPECT_EQ(client.request(GPUVP_ALLOCATE, gpuvp_allocate_request{bytes, 0}), GPUVP_OUT_OF_MEMORY);
  }
  // Base pages leave no room for their tables, which shows only halfway through.
  uint64_t everything = client.allocate(all_free);
  EXPECT_EQ(everything != 0, GetParam() == DRIVER_PAGES_LARGE);
  client.free(everything);
  EXPECT_EQ(client.free_bytes(), all_free);
  EXPECT_NE(client.allocate(30 * MIB), 0u);
}

TEST_P(Driver, RefusesRangesThatAreNotItsOwn) {
  HostPages host;
  uint64_t buffer = client.allocate(1000);
  EXPECT_EQ(client.free(buffer + 512), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.copy(buffer, host.address(), 1001), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.copy(host.address(), buffer + 1, UINT64_MAX), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.copy(host.address(), host.address() + 8, 8), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.copy(buffer, 0, 8), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.fill(buffer + 999, 2, 0), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.fill(host.address(), 2, 0), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.wait(1 << 20), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.request(GPUVP_REGISTER_HOST, gpuvp_register_request{buffer, 4096}), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.request(GPUVP_LOAD_IMAGE, gpuvp_load_request{GPUVP_IMAGE_END - 4, 8, 0, 0}), GPUVP_INVALID_VALUE);

  size_t pages_before = gpu.pages_in_reach();
  gpu.bad_pages = {host.address() + 5 * NativeHost::kPageBytes};
  EXPECT_EQ(client.request(GPUVP_REGISTER_HOST, gpuvp_register_request{host.address(), host.kBytes}),
            GPUVP_INVALID_VALUE);
  EXPECT_EQ(gpu.pages_in_reach(), pages_before);
  gpu.bad_pages.clear();

  EXPECT_EQ(client.free(buffer), GPUVP_OK);
  EXPECT_EQ(client.free(buffer), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.wait(), GPUVP_OK);
}

TEST_P(Driver, CopiesEachContiguousRunOfPagesWithOneCommand) {
  HostPages host;
  std::string text = noise(host.kBytes - 20, 1);
  text.copy(host.bytes + 10, text.size());
  uint64_t buffer = client.allocate(text.size());
  client.wait();
  size_t pages_before = gpu.pages_in_reach();
  gpu.commands_run.clear();

  EXPECT_EQ(client.copy(buffer, host.address() + 10, text.size()), GPUVP_OK);
  EXPECT_EQ(gpu.commands_run[GPU_COMMAND_COPY], 12 / gpu.contiguous_pages);
  EXPECT_EQ(gpu.pages_in_reach(), pages_before);
  EXPECT_TRUE(read_back(client, buffer, text.size()) == text);
}

TEST_P(Driver, RegisteredMemoryIsMappedAndIsCopiedWithoutWaiting) {
  HostPages host;
  uint64_t buffer = client.allocate(host.kBytes);
  gpuvp_register_request pages{host.address(), host.kBytes};
  ASSERT_EQ(client.request(GPUVP_REGISTER_HOST, pages), GPUVP_OK);
  EXPECT_EQ(client.request(GPUVP_REGISTER_HOST, pages), GPUVP_INVALID_VALUE);

  gpu.sleeps = 0;
  client.fill(buffer, host.kBytes, 0x64636261);
  client.copy(host.address() + 9, buffer, host.kBytes - 9);
  gpuvp_timestamp_request stamp{0, 0, host.address(), 0};
  EXPECT_EQ(client.request(GPUVP_TIMESTAMP, stamp), GPUVP_OK);
  client.fill(host.address() + 9, 1, 'z');
  EXPECT_EQ(client.wait(stamp.fence, GPUVP_WAIT_QUERY), GPUVP_NOT_READY);
  EXPECT_EQ(gpu.sleeps, 0u);

  EXPECT_EQ(client.wait(stamp.fence), GPUVP_OK);
  EXPECT_NE(std::string(host.bytes, 8), std::string(8, 0));
  EXPECT_EQ(std::string(host.bytes + 9, 4), "abcd");
  EXPECT_EQ(std::string(host.bytes + host.kBytes - 3, 3), "abc");

  gpuvp_unregister_request done{host.address(), 0};
  EXPECT_EQ(client.request(GPUVP_UNREGISTER_HOST, done), GPUVP_OK);
  EXPECT_EQ(done.bytes, host.kBytes);
  EXPECT_EQ(host.bytes[9], 'z');
  gpu.run();
  EXPECT_EQ(gpu.walk(0, host.address()), 0u);
  EXPECT_EQ(gpu.audit(), "");
}

TEST_P(Driver, LoadsAnImageAndClearsTheRestOfIt) {
  std::string code = noise(5000, 2);
  gpuvp_load_request load{GPUVP_IMAGE_START, 9000, address_of(code.data()), code.size()};
  ASSERT_EQ(client.request(GPUVP_LOAD_IMAGE, load), GPUVP_OK);
  EXPECT_TRUE(read_back(client, GPUVP_IMAGE_START, 9000) == code + std::string(4000, 0));
  EXPECT_EQ(client.request(GPUVP_LOAD_IMAGE, load), GPUVP_INVALID_VALUE);
  EXPECT_EQ(client.free(GPUVP_IMAGE_START), GPUVP_INVALID_VALUE);
}

TEST_P(Driver, ALaunchCostsOneRegisterWriteUntilTheRingIsFull) {
  client.wait();
  gpu.sleeps = gpu.register_reads = gpu.register_writes = 0;
  auto arguments_of = [](uint32_t i) { return noise(i < 100 ? 24 : i * 37 % 4097, i); };
  const std::string name = "scan<float>";
  for (uint32_t i = 0; i < 400; i++) {
    if (i == 100) {
      EXPECT_EQ(gpu.sleeps + gpu.register_reads, 0u);
      EXPECT_EQ(gpu.register_writes, 100u);
    }
    std::string arguments = arguments_of(i);
    gpuvp_launch_request launch = kernel();
    launch.arguments = address_of(arguments.data());
    launch.argument_bytes = static_cast<uint32_t>(arguments.size());
    launch.name = address_of(name.data());
    launch.name_bytes = static_cast<uint32_t>(name.size());
    ASSERT_EQ(client.request(GPUVP_LAUNCH, launch), GPUVP_OK);
  }
  EXPECT_GT(gpu.sleeps, 0u);
  EXPECT_EQ(client.wait(), GPUVP_OK);
  ASSERT_EQ(gpu.launches.size(), 400u);
  for (uint32_t i = 0; i < 400; i++) {
    EXPECT_TRUE(gpu.launches[i].arguments == arguments_of(i) && gpu.launches[i].name == name) << i;
  }
}

TEST_P(Driver, RefusesLaunchesThatTheGpuWouldNotTake) {
  auto status_with = [&](auto change) {
    gpuvp_launch_request launch = kernel(1, 1024);
    change(launch);
    return client.request(GPUVP_LAUNCH, launch);
  };
  EXPECT_EQ(status_with([](auto &k) { k.grid_size[2] = 0; }), GPUVP_INVALID_CONFIGURATION);
  EXPECT_EQ(status_with([](auto &k) { k.grid_size[1] = 65536; }), GPUVP_INVALID_CONFIGURATION);
  EXPECT_EQ(status_with([](auto &k) { k.block_size[1] = 2; }), GPUVP_INVALID_CONFIGURATION);
  EXPECT_EQ(status_with([](auto &k) { k.registers = 33; }), GPUVP_OUT_OF_RESOURCES);
  EXPECT_EQ(status_with([](auto &k) { k.shared_bytes = 65537; }), GPUVP_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &k) { k.stack_bytes = 8; }), GPUVP_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &k) { k.argument_bytes = 8; }), GPUVP_INVALID_VALUE);
  EXPECT_EQ(status_with([](auto &k) { k.stack_bytes = 64 << 10; }), GPUVP_OUT_OF_MEMORY);
  EXPECT_EQ(status_with([](auto &k) { k.registers = 32; }), GPUVP_OK);
  EXPECT_EQ(client.wait(), GPUVP_OK);
  EXPECT_EQ(gpu.launches.size(), 1u);
}

TEST_P(Driver, StacksGoToFewerBlocksWhenMemoryIsShort) {
  auto resident_blocks = [&](uint32_t blocks, uint32_t stack_bytes) {
    EXPECT_EQ(client.request(GPUVP_LAUNCH, kernel(blocks, 1024, stack_bytes)), GPUVP_OK);
    EXPECT_EQ(client.wait(), GPUVP_OK);
    return gpu.launches.back().command.stack_blocks;
  };
  EXPECT_EQ(resident_blocks(3, 16), 3u);
  EXPECT_EQ(resident_blocks(1000, 16), 2 * MockGpu::kSms);
  // Slots of 3 MiB, in half of some 30 MiB.
  EXPECT_EQ(resident_blocks(1000, 3072), 5u);
  // An allocation takes the pool's memory back, and leaves room for one slot.
  EXPECT_NE(client.allocate(26 * MIB), 0u);
  EXPECT_EQ(resident_blocks(1000, 3072), 1u);
}

TEST_P(Driver, AFaultSticksToItsOwnContext) {
  Client other(gpu.driver);
  uint64_t buffer = client.allocate(8), others_buffer = other.allocate(8);
  write_to(client, buffer, "evidence");
  EXPECT_EQ(client.request(GPUVP_LAUNCH, kernel_at(MockGpu::kFaultingEntry)), GPUVP_OK);
  EXPECT_EQ(client.fill(buffer, 8, 0), GPUVP_OK);
  EXPECT_EQ(write_to(client, buffer, "too late"), GPUVP_FAULT_ILLEGAL_ADDRESS);

  EXPECT_EQ(read_back(client, buffer, 8, GPUVP_COPY_AFTER_FAULT), "evidence");
  EXPECT_EQ(client.wait(), GPUVP_FAULT_ILLEGAL_ADDRESS);
  EXPECT_EQ(client.free(buffer), GPUVP_FAULT_ILLEGAL_ADDRESS);
  EXPECT_EQ(write_to(client, buffer, "too late"), GPUVP_FAULT_ILLEGAL_ADDRESS);
  EXPECT_EQ(write_to(other, others_buffer, "unharmed"), GPUVP_OK);
  EXPECT_EQ(read_back(other, others_buffer, 8), "unharmed");
}

TEST_P(Driver, ClosingEndsAKernelAndFreesTheQueue) {
  std::vector<std::unique_ptr<Client>> others;
  for (uint32_t i = 2; i < MockGpu::kQueues; i++) others.push_back(std::make_unique<Client>(gpu.driver));
  EXPECT_FALSE(Client(gpu.driver).is_open());
  others.back()->request(GPUVP_LAUNCH, kernel_at(MockGpu::kEndlessEntry));
  gpu.run();
  others.pop_back();
  Client next(gpu.driver);
  ASSERT_TRUE(next.is_open());
  EXPECT_EQ(next.wait(), GPUVP_OK);
}

TEST_P(Driver, ServesOlderAndNewerPrograms) {
  struct Older {
    uint32_t interface_version, sms;
  };
  Older older[2] = {};
  EXPECT_EQ(client.request(GPUVP_REQUEST(0, Older), older), GPUVP_OK);
  EXPECT_EQ(older[0].sms, MockGpu::kSms);
  EXPECT_EQ(older[1].interface_version | older[1].sms, 0u);

  struct Newer {
    gpuvp_allocate_request known;
    uint64_t unknown;
  };
  EXPECT_EQ(client.request(GPUVP_REQUEST(2, Newer), Newer{{8, 0}, 0}), GPUVP_OK);
  EXPECT_EQ(client.request(GPUVP_REQUEST(2, Newer), Newer{{8, 0}, 1}), GPUVP_UNSUPPORTED);
  EXPECT_EQ(client.request(GPUVP_REQUEST(200, Newer), Newer{}), GPUVP_UNSUPPORTED);
  EXPECT_EQ(client.request(0x5401, Newer{}), GPUVP_UNSUPPORTED);
  EXPECT_EQ(client.wait(GPUVP_FENCE_ALL_WORK, 0x80), GPUVP_UNSUPPORTED);
}

// Programs that users have compiled hold these numbers.
TEST(DriverInterface, KeepsItsFirstNumbers) {
  const std::vector<uint32_t> requests = {GPUVP_DESCRIBE_DEVICE,
                                          GPUVP_DESCRIBE_MEMORY,
                                          GPUVP_ALLOCATE,
                                          GPUVP_FREE,
                                          GPUVP_REGISTER_HOST,
                                          GPUVP_UNREGISTER_HOST,
                                          GPUVP_LOAD_IMAGE,
                                          GPUVP_COPY,
                                          GPUVP_FILL,
                                          GPUVP_LAUNCH,
                                          GPUVP_TIMESTAMP,
                                          GPUVP_WAIT};
  const std::vector<uint32_t> first_bytes = {88, 8, 16, 8, 16, 16, 32, 32, 24, 80, 24, 16};
  for (uint32_t i = 0; i < first_bytes.size(); i++) {
    EXPECT_EQ(requests[i] & 0xc000ffff, 0xc0004700 + i);
    EXPECT_GE(GPUVP_REQUEST_BYTES(requests[i]), first_bytes[i]);
  }
}

TEST(DriverCost, DoesNotGrowWithTheGpusMemory) {
  auto cost = [](uint64_t memory_bytes) {
    MockGpu gpu(memory_bytes, DRIVER_PAGES_BASE);
    Client client(gpu.driver);
    client.allocate(3 * MIB);
    client.wait();
    return std::make_pair(gpu.blocks_held(), gpu.commands_run);
  };
  EXPECT_EQ(cost(96 * GIB), cost(32 * MIB));
}

TEST(DriverCost, MapsMostOfTheLargestGpuAtOnce) {
  MockGpu gpu(96 * GIB, DRIVER_PAGES_LARGE);
  Client client(gpu.driver);
  uint64_t buffer = client.allocate(95 * GIB), last = buffer + 95 * GIB - 4;
  EXPECT_EQ(write_to(client, last, "last"), GPUVP_OK);
  EXPECT_EQ(read_back(client, last, 4), "last");
}

TEST_P(Driver, LeaksNothingWhereverTheHostRunsOutOfMemory) {
  HostPages host;
  size_t pages_before = gpu.pages_in_reach();
  bool succeeded = false;
  for (int64_t allowed = 0; !succeeded; allowed++) {
    ASSERT_LT(allowed, 100);
    gpu.allocations_left = allowed;
    {
      Client other(gpu.driver);
      succeeded = other.is_open() && other.allocate(100) && other.allocate(2 * MIB + 1) &&
                  other.request(GPUVP_REGISTER_HOST, gpuvp_register_request{host.address(), host.kBytes}) == GPUVP_OK;
      gpu.allocations_left = -1;
      if (other.is_open()) {
        EXPECT_EQ(other.wait(), GPUVP_OK);
      }
      EXPECT_EQ(gpu.audit(), "");
    }
    EXPECT_EQ(gpu.pages_in_reach(), pages_before);
  }
}

// A process that does random things, and knows what its memory must hold. Each writes bytes of its own alone.
class RandomProcess {
 public:
  RandomProcess(MockGpu &gpu, char mark) : client_(gpu.driver), mark_(mark) {}

  void act(std::mt19937_64 &random) {
    uint64_t choice = random() % 8;
    if (choice < 4 || buffers_.empty()) return allocate(1 + random() % (UINT64_C(16) << random() % 19), random);
    if (choice == 4) {
      int status = client_.request(GPUVP_LAUNCH, kernel(100, 128, 16u << random() % 6));
      ASSERT_TRUE(status == GPUVP_OK || status == GPUVP_OUT_OF_MEMORY) << status;
      return;
    }
    auto buffer = std::next(buffers_.begin(), static_cast<long>(random() % buffers_.size()));
    ASSERT_TRUE(read_back(client_, buffer->first, buffer->second.size()) == buffer->second);
    ASSERT_EQ(client_.free(buffer->first), GPUVP_OK);
    buffers_.erase(buffer);
  }

  void check() {
    for (const auto &[address, text] : buffers_) ASSERT_TRUE(read_back(client_, address, text.size()) == text);
  }

  static constexpr std::array<char, 3> kMarks = {'A', 'B', 'C'};

 private:
  void allocate(uint64_t bytes, std::mt19937_64 &random) {
    uint64_t address = client_.allocate(bytes);
    if (!address) return;
    ASSERT_EQ(address % GPUVP_ALLOCATION_ALIGNMENT, 0u);
    if (random() % 2) {
      std::string found = read_back(client_, address, bytes);
      for (char mark : kMarks) ASSERT_TRUE(mark == mark_ || found.find(mark) == std::string::npos);
    }
    std::string &text = buffers_[address] = {mark_, static_cast<char>('a' + random() % 25), mark_, mark_};
    uint32_t pattern = 0;
    std::memcpy(&pattern, text.data(), sizeof pattern);
    while (text.size() < bytes) text += text;
    text.resize(bytes);
    ASSERT_EQ(client_.fill(address, bytes, pattern), GPUVP_OK);
  }

  Client client_;
  char mark_;
  std::map<uint64_t, std::string> buffers_;
};

TEST_P(Driver, KeepsEveryByteAndEverySecretThroughRandomUse) {
  uint64_t all_free = client.free_bytes();
  for (uint64_t seed = 1; seed <= 3; seed++) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::array<std::unique_ptr<RandomProcess>, RandomProcess::kMarks.size()> processes;
    for (int step = 1; step <= 400; step++) {
      size_t which = random() % processes.size();
      if (random() % 60 == 0) processes[which].reset();
      if (!processes[which]) processes[which] = std::make_unique<RandomProcess>(gpu, RandomProcess::kMarks[which]);
      ASSERT_NO_FATAL_FAILURE(processes[which]->act(random));
      gpu.run(step % 20 ? static_cast<unsigned>(random() % 3) : ~0u);
      if (step % 20 == 0) {
        ASSERT_EQ(gpu.audit(), "");
      }
    }
    for (auto &process : processes) {
      if (process) process->check();
      process.reset();
    }
    EXPECT_EQ(client.free_bytes(), all_free);
  }
}

}  // namespace
}  // namespace gpuvp::test
