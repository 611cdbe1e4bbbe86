// Runs the programs that check themselves.
#include <gtest/gtest.h>

#include "tests/support/process.hpp"

namespace gpuvp::test {
namespace {

struct Machine {
  const char *mode, *warp_size;
};

void PrintTo(const Machine &machine, std::ostream *stream) { *stream << machine.mode << machine.warp_size; }

class CudaProgram : public testing::TestWithParam<Machine> {
 protected:
  static void expect_output(const std::string &program, const std::string &expected) {
    Outcome outcome = run_gpuvp({"run", "--config", "small", "--mode", GetParam().mode, "--set",
                                 std::string("gpu.warp_size=") + GetParam().warp_size, "--max-time", "1s",
                                 build_path("tests/sw/toolchain/" + program)});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, expected);
  }
};

TEST_P(CudaProgram, UsesTheLanguage) { expect_output("language", "beta 0.25\nPASS\n"); }

TEST_P(CudaProgram, UsesTheLibrary) {
  expect_output("library",
                "0: local 1.50   |  -3 10000000000 z%\n"
                "1: mocal 1.50   |  -3 10000000000 z%\n"
                "plain\n1\nPASS\n");
}

TEST_P(CudaProgram, WorksAcrossWarpsBlocksAndGrids) { expect_output("warps", "PASS\n"); }

TEST_P(CudaProgram, ComputesAsNvidiasGpusDo) { expect_output("numbers", "PASS\n"); }

INSTANTIATE_TEST_SUITE_P(Machines, CudaProgram,
                         testing::Values(Machine{"lt", "32"}, Machine{"at", "32"}, Machine{"at", "64"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace gpuvp::test
