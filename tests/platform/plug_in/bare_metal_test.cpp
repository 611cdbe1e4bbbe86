// The images of sw/examples/bare_metal, in both modes.
#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"

namespace gpuvp::test {
namespace {

class BareMetalExample : public testing::TestWithParam<const char *> {
 protected:
  Stats run(const std::string &example, const std::string &expected, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"run", "--mode", GetParam(), "--stats", folder.path("stats.json"),
                                         "--firmware", build_path("lib/gpuvp/examples/" + example + ".elf")});
    const Outcome outcome = run_gpuvp(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, expected);
    EXPECT_FALSE(contains(outcome.err, "gpuvp:")) << "no warning or error is due" << outcome;
    return read_stats(folder.path("stats.json"));
  }

  const ScratchFolder folder;
};

INSTANTIATE_TEST_SUITE_P(Modes, BareMetalExample, testing::Values("lt", "at"),
                         [](const auto &test) { return test.param; });

TEST_P(BareMetalExample, LaunchesAKernelThroughTheRegistersAlone) {
  const Stats stats = run("launch", "squares: 256 of 256 right\n");
  ASSERT_EQ(stats.kernels.size(), 1u);
  EXPECT_EQ(stats.kernels[0].name, "squares");
  EXPECT_EQ(stats.counters.at("gpu.sm.blocks"), 4u);
  EXPECT_EQ(stats.counters.at("gpu.link.dma_read_bytes"), 0u);
}

TEST_P(BareMetalExample, TakesAKernelsInterruptOnceAndPollsNothing) {
  const Stats stats = run("interrupt", "cubes: 256 of 256 right, after the interrupt\n", {"--set", "host.cores=2"});
  EXPECT_EQ(stats.counters.at("gpu.link.host_reads"), 2u);
}

TEST_P(BareMetalExample, ServesPageFaults) {
  const Stats stats = run("page_fault", "count: right, on pages that were mapped as they faulted\n");
  EXPECT_GE(stats.counters.at("gpu.mmu.faults"), 4u);
}

TEST_P(BareMetalExample, HandsAnNvmeBlockToAKernel) {
  const std::string disk = folder.write("disk.img", std::string(4095, '\3') + '\xff' + std::string(4096, '\7'));
  const Stats stats = run("nvme", "add_up: the bytes of block 0 add up to 12540\n", {"--nvme", disk});
  EXPECT_EQ(stats.counters.at("nvme.read_bytes"), 4096u);
}

TEST_P(BareMetalExample, HasItsMistakesReportedAndRecovers) {
  const Outcome outcome =
      run_gpuvp({"run", "--mode", GetParam(), "--firmware", build_path("lib/gpuvp/examples/mistakes.elf")});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "error 36 at 0x40\nerror 32 at 0x80\nerror 33 at 0x0\nerror 35 at 0x8000000000\nno error\n");
  for (const char *line : {"GPU queue 0 stopped at byte 0: the host's bus refused a read of the ring at 0x40",
                           "GPU queue 0 stopped at byte 0: unknown opcode 99"}) {
    EXPECT_TRUE(contains(outcome.err, line)) << outcome;
  }
}

TEST_P(BareMetalExample, FindsItsDevicesInTheDeviceTree) {
  run("device_tree",
      "ns16550a at 0x10000000, interrupt 10\n"
      "gpuvp,nvme at 0x40000000, interrupt 33\n"
      "gpuvp,gpu at 0x2000000000, interrupt 32\n",
      {"--set", "host.cores=3", "--set", "host.memory.size=8MiB"});
}

}  // namespace
}  // namespace gpuvp::test
