// The stats file, whose format docs/counters.md gives. Each kernel is written as it ends, so memory stays flat.
#pragma once

#include <string>
#include <vector>

#include "platform/board/board.hpp"
#include "sc_main/output_file.hpp"

namespace gpuvp {

class StatsFile {
 public:
  explicit StatsFile(const std::string &path) : file_(path) {}

  void begin(const Configuration &machine, const std::vector<Program> &programs);
  void add(const KernelRecord &kernel);
  void end(const char *ending, int status, const CounterValues &totals);

  OutputFile &file() { return file_; }

 private:
  OutputFile file_;
  bool has_kernels_ = false;
};

}  // namespace gpuvp
