// The natively built driver runs compiled kernels on a gpuvp::Gpu.
#include "tests/sw/driver/native_platform.hpp"

#include <cstring>
#include <numeric>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

extern "C" {
#include "sw/toolchain/kernel_image.h"
}

namespace gpuvp::test {
namespace {

// A process with kernels.cu loaded.
class Reverser : public Client {
 public:
  static constexpr uint32_t kBlocks = 24, kThreads = 128;

  explicit Reverser(gpuvp_driver *driver) : Client(driver) {
    for (const kernel_image_segment &segment : image()->segments) {
      gpuvp_load_request load{segment.address, segment.memory_bytes,
                              address_of(kernel_image_at(image(), segment.file_offset)), segment.file_bytes};
      EXPECT_EQ(segment.memory_bytes ? request(GPUVP_LOAD_IMAGE, load) : GPUVP_OK, GPUVP_OK);
    }
  }

  int launch(uint64_t input, uint64_t output, int offset) {
    const kernel_image_kernel *kernel = kernel_image_find_kernel(image(), KERNEL_IMAGE_ANY_UNIT, "reverse");
    struct {
      uint64_t input, output;
      int offset;
    } arguments{input, output, offset};
    const char *name = kernel_image_text(image(), kernel->name_offset);
    EXPECT_GT(kernel->stack_bytes, 0u);
    gpuvp_launch_request launch{};
    launch.entry = kernel->entry_address;
    launch.grid_size[0] = kBlocks;
    launch.block_size[0] = kThreads;
    launch.grid_size[1] = launch.grid_size[2] = launch.block_size[1] = launch.block_size[2] = 1;
    launch.registers = kernel->registers;
    launch.shared_bytes = kernel->shared_bytes;
    launch.stack_bytes = kernel->stack_bytes;
    launch.thread_local_bytes = kernel->thread_local_bytes;
    launch.arguments = address_of(&arguments);
    launch.argument_bytes = sizeof arguments;
    launch.name = address_of(name);
    launch.name_bytes = static_cast<uint32_t>(std::strlen(name));
    return request(GPUVP_LAUNCH, launch);
  }

  void reverse_and_check(int offset) {
    std::vector<int> numbers(kBlocks * kThreads), expected;
    std::iota(numbers.begin(), numbers.end(), 0);
    expected.reserve(numbers.size());
    for (int number : numbers) expected.push_back((number ^ static_cast<int>(kThreads - 1)) + offset);
    uint64_t bytes = numbers.size() * sizeof(int), input = allocate(bytes), output = allocate(bytes);
    ASSERT_EQ(copy(input, address_of(numbers.data()), bytes), GPUVP_OK);
    ASSERT_EQ(launch(input, output, offset), GPUVP_OK);
    ASSERT_EQ(copy(address_of(numbers.data()), output, bytes), GPUVP_OK);
    EXPECT_EQ(numbers, expected);
    EXPECT_EQ(free(input), GPUVP_OK);
    EXPECT_EQ(free(output), GPUVP_OK);
  }

 private:
  const kernel_image *image() const { return reinterpret_cast<const kernel_image *>(file_.data()); }

  std::string file_ = read_file(build_path("tests/sw/driver/kernels.image"));
};

class NativeDriver : public testing::TestWithParam<std::tuple<simulation_mode, driver_pages>> {
 protected:
  static Configuration machine() {
    Configuration configuration = Configuration::load("small");
    configuration.mode = std::get<simulation_mode>(GetParam());
    configuration.set("gpu.memory.size", "32MiB");
    return configuration;
  }

  bool run(std::vector<std::function<void()>> programs) {
    return platform.run(std::get<driver_pages>(GetParam()), std::move(programs));
  }

  NativePlatform platform{"platform", machine()};
};

INSTANTIATE_TEST_SUITE_P(Modes, NativeDriver,
                         testing::Combine(testing::Values(MODE_LT, MODE_AT),
                                          testing::Values(DRIVER_PAGES_BASE, DRIVER_PAGES_LARGE)),
                         [](const auto &test) {
                           return std::string(std::get<0>(test.param) == MODE_LT ? "lt_" : "at_") +
                                  (std::get<1>(test.param) == DRIVER_PAGES_BASE ? "base" : "large");
                         });

TEST_P(NativeDriver, RunsAKernelAndSleepsWhileItWaits) {
  ASSERT_TRUE(run({[&] {
    Reverser process(platform.driver);
    platform.register_reads = platform.interrupts = 0;
    process.reverse_and_check(1000);
    // Each copy waits once, and so does each change of the page tables: to map the stacks, and to map and unmap the
    // buffers, which share a large page but not a base one.
    EXPECT_EQ(platform.interrupts, std::get<driver_pages>(GetParam()) == DRIVER_PAGES_BASE ? 2 + 1 + 4u : 2 + 1 + 2u);
    EXPECT_EQ(platform.register_reads, platform.interrupts);
  }}));
  EXPECT_EQ(platform.blocks_held(), 0u);
  EXPECT_EQ(platform.pages_in_reach(), 0u);
}

TEST_P(NativeDriver, ServesProcessesAndTheirThreadsAtOnce) {
  auto with_two_threads = [&] {
    Reverser process(platform.driver);
    sc_core::sc_join both;
    for (int offset : {10000, 20000})
      both.add_process(sc_core::sc_spawn([&, offset] { process.reverse_and_check(offset); }));
    both.wait();
  };
  auto using_freed_memory = [&] {
    {
      Reverser process(platform.driver);
      uint64_t buffer = process.allocate(2 << 20);
      EXPECT_EQ(process.launch(buffer, buffer, 0), GPUVP_OK);
      EXPECT_EQ(process.free(buffer), GPUVP_OK);
      EXPECT_EQ(process.launch(buffer, buffer, 0), GPUVP_OK);
      EXPECT_EQ(process.wait(), GPUVP_FAULT_ILLEGAL_ADDRESS);
    }
    Reverser(platform.driver).reverse_and_check(30000);
  };
  auto leaving_in_mid_kernel = [&] {
    Reverser process(platform.driver);
    uint64_t buffer = process.allocate(1 << 20);
    for (int i = 0; i < 100; i++) EXPECT_EQ(process.launch(buffer, buffer, 0), GPUVP_OK);
  };
  EXPECT_TRUE(run({with_two_threads, using_freed_memory, leaving_in_mid_kernel}));
}

}  // namespace
}  // namespace gpuvp::test
