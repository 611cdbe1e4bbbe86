// What a run prints on stderr: a few lines for each kernel, with its launches folded together, for each program if
// there are several, and for the totals.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "platform/board/board.hpp"
#include "platform/common/program_ledger.hpp"
#include "platform/config/configuration.hpp"

namespace gpuvp {

class Summary {
 public:
  explicit Summary(const Configuration &machine);

  void add(const KernelRecord &launch);
  std::string text(const CounterValues &totals, const std::vector<Program> &programs,
                   const std::vector<ProgramRecord> &records) const;
  // One line, for a run that is still going.
  std::string progress_text(const CounterValues &totals) const;

 private:
  struct Kernel {
    std::string name;
    uint64_t launches = 0, unfinished = 0, duration_ns = 0, cycles = 0;
    CounterValues counters;
  };

  std::string kernel_text(const Kernel &kernel) const;
  std::string program_text(size_t index, const Program &program, const ProgramRecord &record) const;
  std::string totals_text(const CounterValues &totals) const;

  simulation_mode mode_;
  uint64_t warps_in_sm_;
  std::map<std::string, size_t> index_by_name_;
  std::vector<Kernel> kernels_;  // in the order of their first launches
  uint64_t launches_ = 0, duration_ns_ = 0;
};

}  // namespace gpuvp
