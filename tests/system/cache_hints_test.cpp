// The cache hints, from CUDA's functions down to DRAM.
#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"

namespace gpuvp::test::cache_hints {

// Each kernel's counters, those of its first launch, on a GPU whose L2 has two lines and sees no page walk.
std::map<std::string, Counters> run_hinted(const std::string &buffering, const std::string &bypass,
                                           const std::string &mode = "at") {
  const ScratchFolder folder;
  std::vector<std::string> command = {"run", "--config", "small", "--mode", mode, "--stats", folder.path("stats")};
  for (const std::string setting : {"gpu.l2.banks=1", "gpu.l2.ways=2", "gpu.l2.size=256B", "gpu.mmu.ideal_tlb=true"}) {
    command.insert(command.end(), {"--set", setting});
  }
  command.insert(command.end(), {"--set", "gpu.l2.write_buffering=" + buffering, "--set",
                                 "gpu.l2.read_bypass=" + bypass, build_path("tests/system/cache_hints.elf")});
  const Outcome outcome = run_gpuvp(command);
  EXPECT_EQ(outcome.out, "cudaSuccess\n") << outcome;
  std::map<std::string, Counters> kernels;
  for (const KernelStats &kernel : read_stats(folder.path("stats")).kernels)
    kernels.emplace(kernel.name, kernel.counters);
  return kernels;
}

TEST(CacheHints, GiveTheTalksTrafficOnTwoLines) {
  const auto lines_read_and_written = [](const std::string &buffering, const std::string &bypass) {
    const auto kernels = run_hinted(buffering, bypass);
    const auto both = [&](const char *key) { return kernels.at("produce").at(key) + kernels.at("consume").at(key); };
    return std::pair(both("gpu.dram.read_bytes") / 128, both("gpu.l2.write_backs") / 4);
  };
  EXPECT_EQ(lines_read_and_written("false", "false"), std::pair(8UL, 4UL));
  EXPECT_EQ(lines_read_and_written("true", "false"), std::pair(8UL, 4UL));
  EXPECT_EQ(lines_read_and_written("true", "true"), std::pair(6UL, 2UL));
}

TEST(CacheHints, ReachTheL1AndTheL2) {
  const auto kernels = run_hinted("true", "true");
  EXPECT_EQ(kernels.at("reload_cached").at("gpu.l1.hits"), 2 * 4U);
  EXPECT_EQ(kernels.at("reload_global").at("gpu.l1.hits"), 0U);
  EXPECT_EQ(kernels.at("stream_past").at("gpu.l2.hits"), 4U);
  EXPECT_EQ(kernels.at("store_after_free").at("gpu.l2.bypassed_writes"), 0U);
}

TEST(CacheHints, ChangeNothingInLt) { run_hinted("true", "true", "lt"); }

}  // namespace gpuvp::test::cache_hints
