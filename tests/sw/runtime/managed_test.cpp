// Unified memory, through a program that checks itself on the whole platform.
#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"
#include "tests/support/waveform.hpp"

namespace gpuvp::test {
namespace {

using Words = std::vector<std::string>;

class UnifiedMemory : public testing::Test {
 protected:
  static constexpr uint64_t MIB = 1 << 20;

  // An option with an equals sign is a setting.
  Outcome try_case(const Words &arguments, const Words &options) {
    Words words = {"run", "--config", "small", "--max-time", "2s", "--stats", folder.path("stats.json")};
    for (const std::string &option : options) {
      if (contains(option, "=")) words.emplace_back("--set");
      words.push_back(option);
    }
    words.insert(words.end(), {program, "--"});
    words.insert(words.end(), arguments.begin(), arguments.end());
    return run_gpuvp(words);
  }
  Outcome run(const Words &arguments, const Words &options = {"--mode", "lt"}) {
    const Outcome outcome = try_case(arguments, options);
    EXPECT_EQ(outcome.status, 0) << testing::PrintToString(options) << outcome;
    counters = read_stats(folder.path("stats.json")).counters;
    return outcome;
  }
  uint64_t paging(const std::string &name) { return counters.at("driver.paging." + name); }

  const std::string program = build_path("tests/sw/runtime/managed");
  ScratchFolder folder;
  Counters counters;
};

TEST_F(UnifiedMemory, CallsVariablesSystemCallsAndStreamsWork) {
  run({"calls", folder.path("file")}, {"--mode", "lt", "host.cores=2"});
  run({"calls", folder.path("file")}, {"driver.pages=base"});
}

TEST_F(UnifiedMemory, AScanFaultsSixTimesAsTheWaveformShows) {
  const Outcome outcome =
      run({"scan", "512", "4"}, {"--vcd", folder.path("scan.vcd"), "--trace", "driver.*", "--trace", "gpu.mmu.*"});
  const Waveform waveform = parse_waveform(read_file(folder.path("scan.vcd")));
  const auto values = [&](const std::string &signal) {
    std::vector<uint64_t> found;
    for (const auto &[time, value] : waveform.signals.at(signal)) {
      if (value != "0") found.push_back(std::stoull(value));
    }
    return found;
  };
  const uint64_t leaf = 0x10000, block = values("driver.paging.address").at(0);
  const std::vector<uint64_t> faults = {
      block, block + leaf, block + 2 * leaf, block + 4 * leaf, block + 8 * leaf, block + 16 * leaf};
  EXPECT_EQ(values("gpu.mmu.fault_address"), faults);
  EXPECT_EQ(values("driver.paging.address"), faults);
  EXPECT_EQ(values("driver.paging.bytes"), (std::vector<uint64_t>{leaf, 2 * leaf, 4 * leaf, 8 * leaf, 16 * leaf}));
  EXPECT_GE(values("gpu.mmu.walk_address").size(), 6u);
  EXPECT_EQ(paging("batches"), 6u);
  EXPECT_EQ(paging("to_gpu_bytes"), 2 * MIB);
  EXPECT_EQ(counters.at("driver.coalesced_pages"), 1u);
  EXPECT_TRUE(contains(outcome.err, "6 batches of faults, 2.00 MiB to the GPU, 0 B back, 0 evictions")) << outcome;
}

// A batch should take 45 us beside its transfer, which for 4 KiB is a round trip of 0.8 us and 0.33 us on the link.
TEST_F(UnifiedMemory, FaultsCostThePublishedTotals) {
  const auto microseconds = [&](const std::string &machine, const std::string &pages, const std::string &stride) {
    const Words options = {"--config", machine, "driver.paging.prefetcher=none", "driver.pages=" + pages};
    return std::stod(run({"scan", pages == "base" ? "64" : "8", stride}, options).out);
  };
  EXPECT_NEAR(microseconds("v100", "base", "4"), 46.1, 1.5);
  EXPECT_NEAR(microseconds("mosaic", "base", "4"), 55, 1.5);
  EXPECT_NEAR(microseconds("mosaic", "large", "2048"), 318, 8);
}

TEST_F(UnifiedMemory, APageFoughtOverAHundredTimesLosesNothing) {
  for (const Words &options : {Words{"--mode", "lt", "gpu.sms=1", "driver.paging.batch_overhead=0ns"},
                               Words{"--mode", "at", "host.cores=2"}}) {
    run({"fight"}, options);
    EXPECT_GE(paging("to_gpu_migrations"), 300u);
    EXPECT_GE(paging("to_host_migrations"), 300u);
  }
}

// In each case both sides read a block three times.
TEST_F(UnifiedMemory, HintsSpareFaultsOrMigrations) {
  const auto expect = [&](const char *advice, bool faults, uint64_t to_gpu_mib, uint64_t to_host_mib) {
    run({"advised", advice});
    EXPECT_EQ(paging("gpu_faults") != 0, faults) << advice;
    EXPECT_EQ(paging("to_gpu_bytes"), to_gpu_mib * MIB) << advice;
    EXPECT_EQ(paging("to_host_bytes"), to_host_mib * MIB) << advice;
  };
  expect("2", true, 6, 6);   // none
  expect("0", false, 6, 6);  // prefetches
  expect("1", true, 2, 0);   // read-mostly
  expect("3", true, 0, 0);   // preferred on the host
  expect("5", false, 0, 0);  // accessed by the GPU
}

TEST_F(UnifiedMemory, OnlyTheAccessCountersKeepABlockInUse) {
  run({"hot"}, {"--mode", "lt", "gpu.memory.size=16MiB"});
  EXPECT_GE(paging("to_gpu_bytes"), 6 * MIB);
  run({"hot"}, {"--mode", "lt", "gpu.memory.size=16MiB", "driver.paging.victims=access"});
  EXPECT_LE(paging("to_gpu_bytes"), 2 * MIB);
  EXPECT_GT(paging("evictions"), 15u);
}

TEST_F(UnifiedMemory, BothMemoriesAddUpAndThenGiveCudasError) {
  const Outcome outcome = run({"full"}, {"--mode", "lt", "gpu.memory.size=16MiB", "host.memory.size=16MiB"});
  EXPECT_TRUE(contains(outcome.err, "neither gpu.memory.size nor host.memory.size has room")) << outcome;
}

TEST_F(UnifiedMemory, RandomUseOfMoreThanFitsLosesNothing) {
  run({"random", "1"}, {"gpu.memory.size=12MiB"});
  EXPECT_GT(paging("evictions"), 0u);
  run({"random", "2"}, {"--mode", "lt", "gpu.memory.size=8MiB", "driver.pages=base", "driver.paging.prefetcher=none"});
  run({"random", "3"}, {"--mode", "lt", "gpu.memory.size=16MiB", "driver.pages=mosaic", "--with",
                        "'" + program + "' random 4", "driver.paging.batch_overhead=0ns"});
}

TEST_F(UnifiedMemory, ASwitchPagesCudaMallocsMemoryWhichTheHostStillCannotTouch) {
  run({"random_device", "5"}, {"--mode", "lt", "gpu.memory.size=12MiB", "driver.paging.device_memory=true"});
  EXPECT_GT(paging("to_gpu_bytes"), 0u);
  EXPECT_LE(paging("host_faults"), 2u);  // for the __managed__ variables
  EXPECT_EQ(try_case({"touch_device"}, {"driver.paging.device_memory=true"}).status, 139);
}

}  // namespace
}  // namespace gpuvp::test
