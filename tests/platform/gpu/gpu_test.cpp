// What the whole Gpu does for a driver, in both modes.
#include <list>
#include <random>

#include "platform/command_processor/kernel_name.hpp"
#include "tests/platform/gpu/mock_host.hpp"

namespace gpuvp::test {
namespace {

constexpr uint64_t BUFFER = 0x10000;  // in GPU memory

class GpuInMode : public testing::TestWithParam<simulation_mode> {
 protected:
  GpuInMode() { host.boot(); }
  MockHost<> host{"host", test_machine(GetParam()), true};
};
INSTANTIATE_TEST_SUITE_P(Gpu, GpuInMode, testing::Values(MODE_LT, MODE_AT),
                         [](const auto &mode) { return mode.param == MODE_LT ? "lt" : "at"; });

TEST_P(GpuInMode, RunsKernelsCopiesTheResultBackAndRecordsEach) {
  host.map_pages();
  host.launch(STORE_INDEX, 300, 96, BUFFER);
  host.launch(STORE_INDEX, 1, 32, BUFFER, "f");
  host.submit(copy_command(GPU_SPACE_VIRTUAL, BUFFER, GPU_SPACE_HOST, host.DATA, 300 * 96 * 4) +
              signal_command(GPU_SIGNAL_INTERRUPT));
  run_until_idle();
  EXPECT_TRUE(host.irq.read());
  EXPECT_EQ(host.get(GPU_INTERRUPT_STATUS), GPU_INTERRUPT_SIGNAL(0));
  for (uint32_t index = 0; index < 300 * 96; index++) ASSERT_EQ(host.word(host.DATA + 4 * index), index);

  ASSERT_EQ(host.kernels.size(), 2u);
  EXPECT_EQ(host.kernels[0].name, "test(unsigned int*)");
  EXPECT_EQ(host.kernels[1].name, "f");
  EXPECT_TRUE(host.kernels[1].completed);
  EXPECT_EQ(host.kernels[1].counters["gpu.thread_instructions"], 32u * 10);
  EXPECT_EQ(host.kernels[1].counters["gpu.cycles"], host.kernels[1].cycles);
  EXPECT_EQ(host.recorder.counters.totals(GetParam())["gpu.cycles"], host.kernels[0].cycles + host.kernels[1].cycles);
}

TEST_P(GpuInMode, KernelsReachHostMemory) {
  host.map_pages();
  host.word(host.DATA + 4 * 70) = 0xdead;
  host.launch(STORE_INDEX, 2, 35, host.HOST_WINDOW + host.DATA);
  host.launch(COUNT_THREADS, 9, 50, host.HOST_WINDOW + host.DATA + 4);
  run_until_idle();
  EXPECT_EQ(host.word(host.DATA + 4), 1u + 9 * 50);
  EXPECT_EQ(host.word(host.DATA + 4 * 69), 69u);
  EXPECT_EQ(host.word(host.DATA + 4 * 70), 0xdeadu);
}

TEST_P(GpuInMode, AnInvalidationMakesANewMappingCount) {
  for (const uint64_t page : {UINT64_C(0), GPU_LARGE_PAGE_BYTES}) {
    host.map_pages(page);
    host.put(GPU_APERTURE + page + STORE_INDEX, TEST_KERNELS);
    host.submit(invalidate_command(0));
    host.launch(COUNT_THREADS, 8, 32, BUFFER);
    run_until_idle();
    EXPECT_EQ(host.get(GPU_APERTURE + page + BUFFER), 256u);
  }
}

TEST_P(GpuInMode, AFaultIsReportedOnceAndItsQueueCanBeReset) {
  const uint64_t end = host.get<uint64_t>(GPU_MEMORY_BYTES);
  host.launch(STORE_INDEX, 3, 64, end - 4 * 191);
  host.submit(signal_command(GPU_SIGNAL_INTERRUPT));
  run_until_idle();
  EXPECT_EQ(host.errors,
            std::vector<std::string>{"kernel test(unsigned int*): illegal address 0x2000000 in block (2,0,0), "
                                     "thread (63,0,0), at PC 0x1020"});
  EXPECT_EQ(host.get(GPU_INTERRUPT_STATUS), GPU_INTERRUPT_ERROR);
  EXPECT_EQ(host.get(GPU_QUEUE(0) + GPU_QUEUE_ERROR), GPU_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(host.get<uint64_t>(GPU_QUEUE(0) + GPU_QUEUE_ERROR_PC), 0x1020u);
  EXPECT_EQ(host.get<uint64_t>(GPU_QUEUE(0) + GPU_QUEUE_ERROR_ADDRESS), end);
  EXPECT_EQ(host.get(GPU_QUEUE(0) + GPU_QUEUE_ERROR_BLOCK), 2u);
  EXPECT_EQ(host.get(GPU_QUEUE(0) + GPU_QUEUE_ERROR_THREAD), 63u);
  EXPECT_FALSE(host.kernels.at(0).completed);

  host.put(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1u);
  host.launch(STORE_INDEX, 1000000, 64, end);
  run_until_idle();
  EXPECT_EQ(host.errors.size(), 2u);
  host.put(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1u);
  host.launch(COUNT_THREADS, 8, 1024, BUFFER);
  run_until_idle();
  EXPECT_EQ(host.get(GPU_APERTURE + BUFFER), 8192u);
}

TEST_P(GpuInMode, AKernelOnOneQueueReleasesAKernelOnAnother) {
  host.launch(AWAIT_FLAG, 2, 64, BUFFER);
  run_microseconds(20);
  host.submit(launch_command(launch_of(COUNT_THREADS, 1, 1), "", bytes_of(BUFFER)), 1);
  run_until_idle();
  ASSERT_EQ(host.kernels.size(), 2u);
  EXPECT_TRUE(host.kernels[0].name == "0x1028" || host.kernels[1].name == "0x1028");
  EXPECT_TRUE(host.gpu.describe_warps().empty());
}

TEST_P(GpuInMode, ASpinningKernelIsSeenToBeStuckAndDescribedInAFewLines) {
  EXPECT_FALSE(host.gpu.is_stuck());
  host.launch(AWAIT_FLAG, 5, 256, BUFFER);
  for (int slice = 0; slice < 100 && !host.gpu.is_stuck(); slice++) run_microseconds(50);
  EXPECT_TRUE(host.gpu.is_stuck());
  const std::vector<std::string> lines = host.gpu.describe_warps();
  EXPECT_EQ(lines.at(0), "kernel test(unsigned int*) has 40 warps alive:");
  EXPECT_NE(lines.at(1).find(" at PC 0x10"), std::string::npos) << lines[1];
  EXPECT_LE(lines.size(), 5u);

  host.gpu.close_records();
  EXPECT_FALSE(host.kernels.at(0).completed);
  EXPECT_EQ(host.kernels[0].cycles, host.recorder.counters.totals(GetParam())["gpu.cycles"]);
  host.put(GPU_APERTURE + BUFFER, 1u);
  EXPECT_FALSE(host.gpu.is_stuck());
  run_until_idle();
  EXPECT_EQ(host.kernels.size(), 1u);
}

TEST_P(GpuInMode, AResetEndsAKernelAndACopyAndLeavesNoTranslationBehind) {
  host.map_pages();
  host.launch(AWAIT_FLAG, 1000, 256, BUFFER);
  host.submit(
      signal_command(GPU_SIGNAL_INTERRUPT) + copy_command(GPU_SPACE_PHYSICAL, 0, GPU_SPACE_HOST, host.DATA, host.DATA),
      1);
  host.word(2 * host.DATA - 4) = 1;
  run_microseconds(20);
  ASSERT_TRUE(host.irq.read());
  host.reset.write(true);
  run_microseconds(0.01);
  EXPECT_FALSE(host.irq.read());
  host.put(GPU_INTERRUPT_ENABLE, 1u);
  EXPECT_EQ(host.get(GPU_INTERRUPT_ENABLE), 0u) << "writes are ignored while reset is held";
  host.reset.write(false);

  host.boot();
  host.map_pages(GPU_LARGE_PAGE_BYTES);
  host.put(GPU_APERTURE + GPU_LARGE_PAGE_BYTES + STORE_INDEX, TEST_KERNELS);
  host.launch(COUNT_THREADS, 8, 1024, BUFFER);
  run_until_idle();
  EXPECT_EQ(host.get(GPU_APERTURE + GPU_LARGE_PAGE_BYTES + BUFFER), 8192u);
  EXPECT_EQ(host.word(2 * host.DATA - 4), 1u);
  EXPECT_FALSE(host.kernels.at(0).completed);
  EXPECT_TRUE(host.errors.empty());
}

TEST(GpuProperty, QueuesThatAreResetAtRandomMomentsAlwaysRecoverOnMachinesOfOddShapes) {
  std::mt19937 random(5);
  const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(1 + random() % most); };
  std::list<MockHost<>> hosts;
  for (int index = 0; index < 8; index++) {
    Configuration machine = test_machine(index % 2 ? MODE_AT : MODE_LT);
    for (const char *key : {"gpu.sms", "gpu.l2.banks", "gpu.copy.engines", "gpu.copy.outstanding_chunks",
                            "gpu.copy.outstanding_lines", "gpu.host_access.outstanding_lines"}) {
      machine.set(key, std::to_string(up_to(3)));
    }
    for (const char *key :
         {"gpu.commands.decode_cycles", "gpu.dispatcher.latency_cycles", "gpu.dispatcher.launch_cycles"}) {
      machine.set(key, std::to_string(up_to(200)));
    }
    hosts.emplace_back(("host" + std::to_string(index)).c_str(), machine, true);
  }
  for (int round = 0; round < 12; round++) {
    for (MockHost<> &host : hosts) {
      host.boot();
      host.map_pages();
      host.launch(STORE_INDEX, up_to(20), up_to(100), round % 2 ? BUFFER : host.HOST_WINDOW + host.DATA + 4);
      host.launch(AWAIT_FLAG, up_to(99), 64, BUFFER - 4);
      host.submit(
          copy_command(GPU_SPACE_HOST, host.DATA, GPU_SPACE_VIRTUAL, 2 * BUFFER, up_to(20000)) + invalidate_command(0),
          1);
    }
    run_microseconds(up_to(1000) / 100.0);
    for (MockHost<> &host : hosts) {
      host.reset.write(round % 3 == 0);
      for (const uint32_t queue : {0u, 1u}) host.put(GPU_QUEUE(queue) + GPU_QUEUE_RESET, 1u);
    }
    run_microseconds(up_to(100) / 100.0);
    for (MockHost<> &host : hosts) host.reset.write(false);
    for (MockHost<> &host : hosts) {
      host.boot();
      host.map_pages();
      host.launch(COUNT_THREADS, 3, 40, host.HOST_WINDOW + host.DATA);
    }
    run_until_idle();
    for (MockHost<> &host : hosts) {
      ASSERT_EQ(host.errors, std::vector<std::string>{}) << host.name();
      ASSERT_EQ(std::exchange(host.word(host.DATA), 0), 120u) << host.name() << " in round " << round;
    }
  }
}

// At 1 GHz, over a link of a byte a nanosecond with 400 ns of latency and 32 bytes on top of each packet.
TEST(GpuTiming, ADoorbellAFetchATimestampAndAnInterruptTakeWhatTheLinkSays) {
  Configuration machine = test_machine();
  machine.set("gpu.clock", "1GHz");
  machine.set("gpu.link.bandwidth", "1000000000");
  MockHost<> host("host", machine);
  host.boot();
  host.get(GPU_IDENTITY);
  EXPECT_EQ(host.delay, sc_core::sc_time(32 + 400 + 36 + 400, sc_core::SC_NS));
  host.submit(timestamp_command(host.DATA) + signal_command(GPU_SIGNAL_INTERRUPT));
  run_until_idle();
  constexpr uint32_t DOORBELL = 36 + 400, FETCH = 32 + 400 + (48 + 32) + 400, DECODE = 100, WRITE = 40 + 400;
  EXPECT_EQ(host.word(host.DATA), DOORBELL + FETCH + DECODE);
  EXPECT_TRUE(host.irq.read());
  EXPECT_EQ(sc_core::sc_time_stamp(),
            sc_core::sc_time(DOORBELL + FETCH + DECODE + WRITE + DECODE + 400, sc_core::SC_NS));
}

// A V100 moves 12.35 GB/s over PCIe 3 x16.
TEST(GpuTiming, CopiesRunAtTheRateOfPcieInBothDirectionsAtOnce) {
  MockHost<> host("host");
  host.memory.resize(host.DATA + 2 * MIB);
  host.boot();
  const auto gigabytes_per_second = [&](bool to_gpu, bool to_host) {
    const double start = sc_core::sc_time_stamp().to_seconds();
    if (to_gpu) host.submit(copy_command(GPU_SPACE_HOST, host.DATA, GPU_SPACE_PHYSICAL, 0, 2 * MIB), 0);
    if (to_host) host.submit(copy_command(GPU_SPACE_PHYSICAL, 2 * MIB, GPU_SPACE_HOST, host.DATA, 2 * MIB), 1);
    run_until_idle();
    return 2 * MIB / (sc_core::sc_time_stamp().to_seconds() - start) / 1e9;
  };
  EXPECT_NEAR(gigabytes_per_second(true, false), 12.35, 0.25);
  EXPECT_NEAR(gigabytes_per_second(false, true), 12.35, 0.25);
  EXPECT_GT(gigabytes_per_second(true, true), 10);
}

// A V100 copies within its memory at about 400 GB/s, which is twice that in traffic.
TEST(GpuTiming, ACopyWithinTheGpuIsBoundByItsDram) {
  MockHost<> host("host", Configuration::load("v100"));
  host.boot();
  const auto seconds_to_copy = [&](uint64_t from, uint64_t to, uint64_t bytes) {
    const double start = sc_core::sc_time_stamp().to_seconds();
    host.submit(copy_command(GPU_SPACE_PHYSICAL, from, GPU_SPACE_PHYSICAL, to, bytes));
    run_until_idle();
    return sc_core::sc_time_stamp().to_seconds() - start;
  };
  seconds_to_copy(0, 4 * MIB, 4 * MIB);  // fills the L2, so that each line from now on evicts one
  EXPECT_NEAR(8 * MIB / seconds_to_copy(8 * MIB, 16 * MIB, 8 * MIB) / 1e9, 375, 50);
}

TEST(GpuTiming, IsTheSameWeeksLaterAndWorkBeyondTheLastCycleIsRefused) {
  Configuration machine = test_machine();
  machine.set("gpu.rings.port_width", "4KiB");
  MockHost<> host("host", machine);
  host.boot();
  for (const double days : {0, 0, 18}) {
    sc_core::sc_start(days * 86400 + 1, sc_core::SC_SEC);
    host.launch(COUNT_THREADS, 8, 32, BUFFER);
    run_until_idle();
  }
  EXPECT_EQ(host.kernels.at(2).cycles, host.kernels[1].cycles);
  sc_core::sc_start(86400, sc_core::SC_SEC);
  host.launch(COUNT_THREADS, 8, 32, BUFFER);
  run_until_idle();
  EXPECT_EQ(host.kernels.size(), 3u);
  EXPECT_EQ(host.errors,
            std::vector<std::string>{
                "the GPU can work only in the first 1631738 s of simulated time (2^51 cycles of gpu.clock)"});
}

TEST(KernelName, StaysMangledIfItWouldTakeGigabytes) {
  std::string name = "_Z1f1PIiiE";  // f(P<int, int>, P<P<int, int>, P<int, int>>, ...)
  for (const char last : std::string("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    name += std::string("S_IS") + last + "_S" + last + "_E";
    if (last == '3') {
      EXPECT_EQ(readable_kernel_name(name.c_str(), 15), "f(P<int, int>, ");
    }
  }
  EXPECT_EQ(readable_kernel_name(name.c_str(), 1000), name);
}

TEST(KernelName, IsDemangledCutAndFreeOfWhatWouldHarmATerminalOrJson) {
  EXPECT_EQ(readable_kernel_name("_Z5scaleIfEvPT_", 100), "void scale<float>(float*)");
  EXPECT_EQ(readable_kernel_name("_Z99", 100), "_Z99");
  EXPECT_EQ(readable_kernel_name("größe\n\x1b\xff", 100), "größe???");
  EXPECT_EQ(readable_kernel_name("größe", 3), "gr?");
}

}  // namespace
}  // namespace gpuvp::test
