#include <gtest/gtest.h>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"

namespace gpuvp::test {
namespace {

TEST(BareMetal, LaunchesAKernelThroughTheRegistersAloneInBothModes) {
  const ScratchFolder folder;
  for (const char *mode : {"lt", "at"}) {
    const Outcome outcome = run_gpuvp({"run", "--mode", mode, "--stats", folder.path("stats.json"), "--firmware",
                                       build_path("lib/gpuvp/examples/launch.elf")});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, "squares: 256 of 256 right\n");
    EXPECT_FALSE(contains(outcome.err, "gpuvp:")) << "no warning or error is due" << outcome;
    const Stats stats = read_stats(folder.path("stats.json"));
    ASSERT_EQ(stats.kernels.size(), 1u);
    EXPECT_EQ(stats.kernels[0].name, "squares");
    EXPECT_EQ(stats.counters.at("gpu.sm.blocks"), 4u);
    EXPECT_EQ(stats.counters.at("gpu.link.dma_read_bytes"), 0u);
  }
}

}  // namespace
}  // namespace gpuvp::test
