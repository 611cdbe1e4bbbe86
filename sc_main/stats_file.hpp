// The stats file, whose format docs/counters.md gives. Memory stays flat: each kernel is written as it ends, and
// the copies wait in a spool until the list of kernels is closed.
#pragma once

#include <string>
#include <vector>

#include "platform/board/board.hpp"
#include "platform/common/program_ledger.hpp"
#include "sc_main/output_file.hpp"
#include "sc_main/spool.hpp"

namespace gpuvp {

class StatsFile {
 public:
  explicit StatsFile(const std::string &path) : file_(path) {}

  void begin(const Configuration &machine);
  void add(const KernelRecord &kernel);
  void add(const CopyRecord &copy);
  void end(const char *ending, int status, const CounterValues &totals, const std::vector<Program> &programs,
           const std::vector<ProgramRecord> &records);

  OutputFile &file() { return file_; }

 private:
  OutputFile file_;
  Spool copies_;
  bool has_kernels_ = false, has_copies_ = false;
};

}  // namespace gpuvp
