// The host's part in the ledger of programs: the firmware says which one each core runs, and when each has ended.
#pragma once

#include "platform/board/boot.hpp"
#include "platform/common/program_ledger.hpp"

namespace gpuvp {

class ProgramAccounts {
 public:
  // The recorder has the cores' counters already. If it has no ledger, nothing is kept.
  ProgramAccounts(const Recorder &recorder, uint32_t cores, const Boot &boot, size_t programs);

  // Serves SEMIHOSTING_RUN_PROGRAM and SEMIHOSTING_END_PROGRAM.
  int64_t serve(uint64_t operation, const sparse_memory &ram, uint64_t argument);

 private:
  ProgramLedger *ledger_;
  std::vector<size_t> unit_of_core_;
};

}  // namespace gpuvp
