// A folder with a study and a guest, and ways to look at what a sweep makes of them.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace gpuvp::test {

using Words = std::vector<std::string>;
using Row = std::map<std::string, std::string>;

// False if it has not come true within a minute.
bool comes_true(const std::function<bool()> &condition);

class SweepFixture : public testing::Test {
 protected:
  SweepFixture();

  // Takes the study's members. GATE stands for a program that runs until open_gate().
  void write_study(std::string members) const;
  void open_gate() const { folder_.write("gate/open", ""); }
  bool reaches_gate(size_t row) const;

  Words sweep_words(const Words &options = {}) const;
  Outcome sweep(const Words &options = {}) const { return run_program(sweep_words(options), "", folder_.path()); }
  // Sweeps, and gives the rows whose points ran, such as "0 2".
  std::string rows_run(const Words &options = {}) const;

  std::vector<Row> table() const;
  Words column(const std::string &name) const;
  std::string point_path(size_t row, const std::string &name) const;
  // The processes whose programs lie in the folder.
  std::vector<pid_t> processes_here() const;

  ScratchFolder folder_;
  std::string output_ = "out";
};

}  // namespace gpuvp::test
