#include "platform/common/recorder.hpp"

#include <algorithm>

namespace gpuvp {

void CounterSet::add(const counter_table &table, const void *values) {
  auto block = std::find_if(blocks_.begin(), blocks_.end(), [&](const Block &each) { return each.table == &table; });
  if (block == blocks_.end()) block = blocks_.insert(block, {&table, {}});
  block->instances.push_back(static_cast<const uint64_t *>(values));
}

void CounterSet::add(const CounterSet &other) {
  for (const Block &block : other.blocks_) {
    for (const uint64_t *values : block.instances) add(*block.table, values);
  }
}

CounterSet::Snapshot CounterSet::snapshot() const {
  Snapshot sums;
  for (const Block &block : blocks_) {
    for (size_t row = 0; row < block.table->count; row++) {
      uint64_t sum = 0;
      for (const uint64_t *values : block.instances) sum += values[row];
      sums.push_back(sum);
    }
  }
  return sums;
}

CounterValues CounterSet::totals(simulation_mode mode, const Snapshot &since) const {
  Snapshot gains = snapshot();
  for (size_t index = 0; index < since.size(); index++) gains[index] -= since[index];
  return values_of(mode, gains);
}

CounterSet CounterSet::instance(std::initializer_list<const counter_table *> tables, size_t index) const {
  CounterSet one;
  for (const Block &block : blocks_) {
    const bool wanted = std::find(tables.begin(), tables.end(), block.table) != tables.end();
    if (wanted && index < block.instances.size()) one.add(*block.table, block.instances[index]);
  }
  return one;
}

CounterValues CounterSet::values_of(simulation_mode mode, const Snapshot &numbers) const {
  CounterValues values;
  size_t index = 0;
  for (const Block &block : blocks_) {
    for (size_t row = 0; row < block.table->count; row++, index++) {
      const counter &declared = block.table->rows[row];
      if (mode == MODE_LT && declared.modes == COUNTER_AT_ONLY) continue;
      values[declared.key] += index < numbers.size() ? numbers[index] : 0;
    }
  }
  return values;
}

}  // namespace gpuvp
