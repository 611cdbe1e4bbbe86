#include "platform/common/recorder.hpp"

namespace gpuvp {

void CounterSet::add(const CounterSet &other) {
  instances_.insert(instances_.end(), other.instances_.begin(), other.instances_.end());
}

CounterValues CounterSet::totals(simulation_mode mode) const {
  std::map<const counter_table *, std::vector<uint64_t>> sums;
  for (const Instance &instance : instances_) {
    std::vector<uint64_t> &sum = sums[instance.table];
    sum.resize(instance.table->count);
    for (size_t row = 0; row < sum.size(); row++) sum[row] += static_cast<const uint64_t *>(instance.values)[row];
  }
  CounterValues values;
  for (const auto &[table, sum] : sums) {
    for (size_t row = 0; row < sum.size(); row++) {
      if (mode == MODE_AT || table->rows[row].modes == COUNTER_BOTH_MODES) values[table->rows[row].key] += sum[row];
    }
  }
  return values;
}

}  // namespace gpuvp
