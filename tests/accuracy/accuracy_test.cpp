// The machines against hardware, through sw/microbenchmarks. docs/accuracy.md names each figure's source.
// `./dev test -R Accuracy -V` prints the comparison.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/stats.hpp"

namespace gpuvp::test {
namespace {

struct Target {
  std::string figure;
  double hardware;
  double tolerance = 0.1;
};

std::string program_path(const std::string &name) { return build_path("tests/accuracy/" + name + ".elf"); }

// Measures the figures, and expects each within its tolerance of the hardware's. The machine may be one of several
// equal `parts` of it. Returns the mean absolute error.
double expect_figures(const std::string &machine, const std::string &program, const std::vector<Target> &targets,
                      int parts = 1) {
  std::vector<std::string> command = {"run", "--config", machine, program_path(program), "--"};
  for (const Target &target : targets) command.push_back(target.figure);
  const Outcome outcome = run_gpuvp(command);
  EXPECT_EQ(outcome.status, 0) << outcome;

  std::istringstream lines(outcome.out);
  double errors = 0;
  for (const Target &target : targets) {
    std::string figure, unit;
    double value = 0;
    EXPECT_TRUE(lines >> figure >> value >> unit && figure == target.figure) << outcome;
    const double error = parts * value / target.hardware - 1;
    std::printf("| `%s` | %s | %.4g | %g | %+.1f%% |\n", figure.c_str(), unit.c_str(), parts * value, target.hardware,
                100 * error);
    EXPECT_LE(std::abs(error), target.tolerance) << figure << " on " << machine;
    errors += std::abs(error);
  }
  return errors / static_cast<double>(targets.size());
}

// Rates of the whole GPU are measured on a quarter of it, which is four times as quick, unless GPUVP_WHOLE_GPU is set.
double expect_rates(const std::string &program, const std::vector<Target> &targets) {
  if (std::getenv("GPUVP_WHOLE_GPU")) return expect_figures("v100", program, targets);
  return expect_figures(source_path("tests/accuracy/quarter.json"), program, targets, 4);
}

// A level that a machine lacks takes as long as the next.
void expect_latencies(const std::string &machine, double shared, double l1, double l2, double dram) {
  expect_figures(machine, "latency",
                 {{"shared", shared, 0.05}, {"l1", l1, 0.05}, {"l2", l2, 0.05}, {"dram", dram, 0.05}});
}

TEST(Accuracy, OfGt200sLatencies) { expect_latencies("gt200", 38, 440, 440, 440); }
TEST(Accuracy, OfFermisLatencies) { expect_latencies("fermi", 50, 45, 310, 685); }
TEST(Accuracy, OfKeplersLatencies) { expect_latencies("kepler", 33, 30, 175, 300); }
TEST(Accuracy, OfMaxwellsLatencies) { expect_latencies("maxwell", 28, 194, 194, 350); }

TEST(Accuracy, OfV100sLatencies) {
  expect_figures("v100", "latency",
                 {{"shared", 27},
                  {"shared.conflict", 2},
                  {"l1", 28},
                  {"l2", 212},
                  {"dram", 425},
                  {"tlb.2GiB", 9},
                  {"constant.first", 27},
                  {"constant.second", 89},
                  {"constant.l2", 245},
                  {"constant.spread", 1},
                  {"atomic.global", 244},
                  {"atomic.shared", 6},
                  {"atomic.shared.32", 66}});
}

TEST(Accuracy, OfV100sUnits) {
  expect_figures("v100", "units",
                 {{"int32.latency", 4.3},
                  {"int32.rate", 63.4},
                  {"fp32.latency", 4.1},
                  {"fp32.rate", 63.4},
                  {"fp64.latency", 8.1},
                  {"fp64.rate", 32},
                  {"fp64_divide.latency", 112},
                  {"fp64_divide.rate", 4.3},
                  {"fp64_sqrt.latency", 101},
                  {"fp64_sqrt.rate", 3.3},
                  {"sfu.latency", 21},
                  {"sfu.rate", 16},
                  {"tensor_fp32.latency", 35},
                  {"tensor_fp32.rate", 479},
                  {"tensor_fp16.latency", 33},
                  {"tensor_fp16.rate", 509}});
}

TEST(Accuracy, OfV100sBandwidths) {
  expect_figures("v100", "bandwidth",
                 {{"shared", 127}, {"shared.32_ways", 32}, {"l1", 125}, {"atomic.one_address", 1}});
  // A copy engine is held to what a kernel that copies reaches.
  expect_rates("bandwidth", {{"l2", 2440}, {"dram.read", 867}, {"dram.write", 897}, {"dram.memcpy", 812}});
}

TEST(Accuracy, OfV100sLaunchesAndLink) {
  expect_figures(
      "v100", "host",
      {{"launch.queued", 3.8}, {"launch.waited", 9.6}, {"pcie.1KiB", 30}, {"pcie.1MiB", 9.25}, {"pcie.peak", 12.35}});
}

TEST(Accuracy, OfV100sWholeKernels) {
  const double mean_error = expect_rates("kernels", {{"stream.copy", 812},
                                                     {"stream.triad", 846},
                                                     {"stream.dot", 887},
                                                     {"scale.6.25%", 246},
                                                     {"scale.12.5%", 426},
                                                     {"scale.25%", 675},
                                                     {"scale.50%", 784},
                                                     {"scale.100%", 809},
                                                     {"matrix_multiply", 2633, 0.2},
                                                     {"transpose.naive", 186, 0.2},
                                                     {"transpose.tiled", 468, 0.2},
                                                     {"transpose.padded", 625, 0.2},
                                                     {"reduction", 770}});
  EXPECT_LE(mean_error, 0.08);
}

TEST(CompiledAccesses, AreRightInLt) {
  const Outcome outcome = run_gpuvp({"run", "--mode", "lt", program_path("accesses")});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(CompiledAccesses, AreThoseOfNvidiasCode) {
  const ScratchFolder folder;
  const Outcome outcome = run_gpuvp({"run", "--stats", folder.path("stats"), program_path("accesses")});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::vector<KernelStats> kernels = read_stats(folder.path("stats")).kernels;
  ASSERT_EQ(kernels.size(), 13u);

  const Counters &constants = kernels[0].counters, &spills = kernels[1].counters;
  EXPECT_EQ(constants.at("gpu.constant.hits") + constants.at("gpu.constant.misses"), 6 * 32 + 1u);
  EXPECT_EQ(constants.at("gpu.l1.misses"), 0u);
  EXPECT_EQ(spills.at("gpu.l1.written_sectors"), 8u) << "only the results";
  for (size_t i = 3; i < kernels.size(); i++) {
    const Counters &counters = kernels[i].counters;
    EXPECT_EQ(counters.at("gpu.sm.shared.accesses"), 2u) << kernels[i].name;
    EXPECT_EQ(counters.at("gpu.l1.hits") + counters.at("gpu.l1.merged_misses"), 0u) << kernels[i].name;
    EXPECT_EQ(counters.at("gpu.l1.written_sectors"), counters.at("gpu.l1.misses")) << kernels[i].name;
  }
}

}  // namespace
}  // namespace gpuvp::test
