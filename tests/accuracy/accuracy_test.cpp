// The machines against hardware, through sw/microbenchmarks. docs/accuracy.md names each figure's source.
// `./dev test -R Accuracy -V` prints the comparison.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <sstream>

#include "tests/support/process.hpp"

namespace gpuvp::test {
namespace {

struct Target {
  std::string figure;
  double hardware;
};

// Measures the figures, and expects each within a fraction of the hardware's.
void expect_figures(const std::string &machine, const std::string &program, double tolerance,
                    const std::vector<Target> &targets) {
  std::vector<std::string> command = {"run", "--config", machine, build_path("tests/accuracy/" + program + ".elf"),
                                      "--"};
  for (const Target &target : targets) command.push_back(target.figure);
  const Outcome outcome = run_gpuvp(command);
  ASSERT_EQ(outcome.status, 0) << outcome;

  std::istringstream lines(outcome.out);
  for (const Target &target : targets) {
    std::string figure, unit;
    double value = 0;
    ASSERT_TRUE(lines >> figure >> value >> unit && figure == target.figure) << outcome;
    const double error = value / target.hardware - 1;
    std::printf("| `%s` | %s | %g | %g | %+.1f%% |\n", figure.c_str(), unit.c_str(), value, target.hardware,
                100 * error);
    EXPECT_LE(std::abs(error), tolerance) << figure << " on " << machine;
  }
}

// A level that a machine lacks takes as long as the next.
void expect_latencies(const std::string &machine, double shared, double l1, double l2, double dram) {
  expect_figures(machine, "latency", 0.05, {{"shared", shared}, {"l1", l1}, {"l2", l2}, {"dram", dram}});
}

TEST(Accuracy, OfGt200sLatencies) { expect_latencies("gt200", 38, 440, 440, 440); }
TEST(Accuracy, OfFermisLatencies) { expect_latencies("fermi", 50, 45, 310, 685); }
TEST(Accuracy, OfKeplersLatencies) { expect_latencies("kepler", 33, 30, 175, 300); }
TEST(Accuracy, OfMaxwellsLatencies) { expect_latencies("maxwell", 28, 194, 194, 350); }

}  // namespace
}  // namespace gpuvp::test
