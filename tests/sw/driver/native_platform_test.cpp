// gpuvp::Gpu in someone else's platform: a bus and a memory of the test's own, no RISC-V host, and the driver
// compiled natively, with SystemC threads for its processes and its interrupt handler.
#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <functional>
#include <numeric>

#include "platform/gpu/gpu.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/sw/driver/native_host.hpp"

extern "C" {
#include "sw/toolchain/kernel_image.h"
}

namespace gpuvp::test {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

class NativePlatform : public sc_core::sc_module, public NativeHost {
 public:
  SC_HAS_PROCESS(NativePlatform);

  NativePlatform(const sc_core::sc_module_name &name, const Configuration &configuration)
      : sc_module(name), gpu_("gpu", configuration) {
    to_gpu_.bind(gpu_.registers);
    gpu_.dma.bind(from_gpu_);
    gpu_.irq.bind(interrupt_);
    from_gpu_.register_b_transport(this, &NativePlatform::serve_dma);
    SC_THREAD(boot);
    SC_THREAD(handle_interrupts);
  }

  // Runs the programs side by side. False if one of them never ends.
  bool run(driver_pages pages, std::vector<std::function<void()>> programs) {
    options_.pages = pages;
    programs_ = std::move(programs);
    sc_core::sc_start(sc_time(50, sc_core::SC_MS));
    return stopped_;
  }

  gpuvp_driver *driver = nullptr;
  unsigned register_reads = 0, interrupts = 0;

 private:
  void boot() {
    gpuvp_services table = services();
    driver = gpuvp_driver_start(&table, &options_);
    ASSERT_NE(driver, nullptr);
    sc_core::sc_join all;
    for (const auto &program : programs_) all.add_process(sc_core::sc_spawn(program));
    all.wait();
    gpuvp_driver_stop(driver);
    stopped_ = true;
  }

  void handle_interrupts() {
    for (;; interrupts++) {
      while (!interrupt_) wait(interrupt_.posedge_event());
      gpuvp_driver_interrupt(driver);
    }
  }

  void serve_dma(tlm::tlm_generic_payload &payload, sc_time &delay) {
    bool done = dma(payload.get_address(), payload.get_data_ptr(), payload.get_data_length(), payload.is_write());
    payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    delay += sc_time(50, SC_NS);
  }

  uint32_t access_register(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char *>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_time delay(10, SC_NS);
    to_gpu_->b_transport(payload, delay);
    EXPECT_TRUE(payload.is_response_ok()) << "register " << offset;
    wait(delay);
    return value;
  }

  uint32_t read_register(uint32_t offset) override {
    register_reads++;
    return access_register(tlm::TLM_READ_COMMAND, offset, 0);
  }
  void write_register(uint32_t offset, uint32_t value) override {
    access_register(tlm::TLM_WRITE_COMMAND, offset, value);
  }
  void sleep_until(uint64_t deadline_ns) override {
    if (deadline_ns == GPUVP_NO_DEADLINE) return wait(woken_);
    wait(sc_time(static_cast<double>(deadline_ns - time_ns()), SC_NS), woken_);
  }
  uint64_t time_ns() override { return sc_core::sc_time_stamp().value() / sc_time(1, SC_NS).value(); }
  void wake_all() override { woken_.notify(); }
  void lock() override { mutex_.lock(); }
  void unlock() override { mutex_.unlock(); }

  Gpu<> gpu_;
  tlm_utils::simple_initiator_socket<NativePlatform> to_gpu_{"to_gpu"};
  tlm_utils::simple_target_socket<NativePlatform> from_gpu_{"from_gpu"};
  sc_core::sc_signal<bool> interrupt_{"interrupt"};
  sc_core::sc_mutex mutex_;
  sc_core::sc_event woken_;
  driver_options options_{};
  std::vector<std::function<void()>> programs_;
  bool stopped_ = false;
};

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
    // Each copy waits once. With base pages, so does the second free, for the unmapping of the first.
    EXPECT_EQ(platform.interrupts, std::get<driver_pages>(GetParam()) == DRIVER_PAGES_BASE ? 3u : 2u);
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
