// Divides counters among the programs of a run. A unit, such as an SM or a host core, is lent to one program at a time,
// and what its counters gain meanwhile is that program's. So counting costs the models nothing.
#pragma once

#include <optional>
#include <vector>

#include "platform/common/recorder.hpp"

namespace gpuvp {

struct ProgramRecord {
  std::optional<int> status;  // none if the run ended first
  uint64_t end_ns = 0;
  CounterValues counters;
};

// A guest supplies the programs' numbers, so any that is out of range stands for no program.
class ProgramLedger {
 public:
  static constexpr uint64_t NOBODY = UINT64_MAX;

  explicit ProgramLedger(size_t programs) : accounts_(programs) {}

  // Returns the unit's number, which is one more than the last. Nobody has it yet.
  size_t add_unit(const CounterSet &counters);
  uint64_t borrower(size_t unit) const { return units_[unit].borrower; }
  void lend(size_t unit, uint64_t program);
  // The unit works for both its borrower and this program at once, so neither can be told that unit's counters.
  void share(size_t unit, uint64_t program);

  void add(uint64_t program, const char *key, uint64_t amount);
  void note_end(uint64_t program, int status, uint64_t end_ns);
  // Forgets what has been counted so far.
  void restart();

  std::vector<ProgramRecord> records(simulation_mode mode);

 private:
  struct Unit {
    CounterSet counters;
    uint64_t borrower = NOBODY;
    CounterSet::Snapshot lent_at;
  };
  struct Loan {
    CounterSet::Snapshot gains;
    bool shared = false;
  };
  struct Account {
    ProgramRecord record;
    std::map<size_t, Loan> loans;  // by unit
  };

  std::vector<Unit> units_;
  std::vector<Account> accounts_;
};

}  // namespace gpuvp
