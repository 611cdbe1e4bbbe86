#include "platform/board/program_accounts.hpp"

#include <cerrno>
#include <cstring>

#include "platform/common/clock.hpp"

extern "C" {
#include "models/hart/parameters.h"
#include "models/registers/board.h"
#include "models/registers/semihosting.h"
}

namespace gpuvp {

ProgramAccounts::ProgramAccounts(const Recorder &recorder, uint32_t cores, const Boot &boot, size_t programs)
    : ledger_(recorder.programs) {
  if (!ledger_) return;
  for (uint32_t core = 0; core < cores; core++) {
    unit_of_core_.push_back(ledger_->add_unit(recorder.counters.instance({&hart_counter_table}, core)));
  }
  for (size_t program = 0; program < programs; program++) {
    CounterSet counters;
    counters.add(driver_counter_table, &boot.counters(program));
    ledger_->lend(ledger_->add_unit(counters), program);
  }
}

int64_t ProgramAccounts::serve(uint64_t operation, const sparse_memory &ram, uint64_t argument) {
  uint64_t words[2];
  if (!sparse_memory_holds(&ram, argument - BOARD_RAM_BASE, sizeof words)) return -EFAULT;
  std::memcpy(words, ram.bytes + (argument - BOARD_RAM_BASE), sizeof words);
  if (!ledger_) return 0;
  if (operation == SEMIHOSTING_END_PROGRAM) {
    ledger_->note_end(words[0], static_cast<uint8_t>(words[1]), Clock(1000 * MEGAHERTZ).now());
  } else if (words[1] < unit_of_core_.size()) {
    ledger_->lend(unit_of_core_[words[1]], words[0]);
  } else {
    return -EINVAL;
  }
  return 0;
}

}  // namespace gpuvp
