#include "sc_main/sweep/results.hpp"

namespace gpuvp {
namespace {

std::optional<double> sum_of(const std::vector<std::string> &keys, const CounterValues &counters) {
  double sum = keys.empty() ? 1 : 0;
  for (const std::string &key : keys) {
    const auto found = counters.find(key);
    if (found == counters.end()) return std::nullopt;
    sum += static_cast<double>(found->second);
  }
  return sum;
}

}  // namespace

std::optional<double> Plot::value(const CounterValues &counters) const {
  const std::optional<double> above = sum_of(numerator, counters), below = sum_of(denominator, counters);
  if (!above || !below || *below == 0) return std::nullopt;
  return *above / *below;
}

const char *status_name(PointStatus status) {
  constexpr const char *NAMES[] = {"missing", "ok", "failed", "deadlock", "max_time", "timeout", "error"};
  return NAMES[static_cast<size_t>(status)];
}

const PointResult &SweepResults::baseline_of(const PointResult &point) const {
  size_t index = 0;
  for (size_t axis = 0; axis < axes.size(); axis++) {
    index = index * axes[axis].values.size() + axes[axis].baseline.value_or(point.position[axis]);
  }
  return points[index];
}

}  // namespace gpuvp
