#include "sc_main/sweep/results.hpp"

#include <algorithm>

#include "sc_main/sweep/weighted_speedup.hpp"

namespace gpuvp {
namespace {

constexpr const char *STATUS_NAMES[] = {"missing", "ok", "failed", "deadlock", "max_time", "timeout", "error"};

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

bool SweepResults::plots_weighted_speedup() const {
  return std::any_of(plots.begin(), plots.end(), [](const Plot &plot) { return plot.is_weighted_speedup(); });
}

std::optional<double> SweepResults::value(const Plot &plot, const PointResult &point) const {
  if (plot.is_weighted_speedup()) return weighted_speedup(*this, point);
  const CounterValues &counters = point.outcome.counters;
  const std::optional<double> above = sum_of(plot.numerator, counters), below = sum_of(plot.denominator, counters);
  if (!above || !below || *below == 0) return std::nullopt;
  return *above / *below;
}

const char *status_name(PointStatus status) { return STATUS_NAMES[static_cast<size_t>(status)]; }

PointStatus status_named(const std::string &name) {
  for (size_t index = 0; index < std::size(STATUS_NAMES); index++) {
    if (name == STATUS_NAMES[index]) return static_cast<PointStatus>(index);
  }
  return PointStatus::missing;
}

std::vector<size_t> SweepResults::position_of(size_t index) const {
  std::vector<size_t> position(axes.size());
  for (size_t axis = axes.size(); axis-- > 0; index /= axes[axis].values.size()) {
    position[axis] = index % axes[axis].values.size();
  }
  return position;
}

std::string SweepResults::program_name(const PointResult &point) const {
  return point.is_extra ? point.programs.at(0) + ", alone" : axes[0].values[point.position[0]];
}

std::string SweepResults::describe(const PointResult &point) const {
  std::string text = program_name(point);
  for (size_t axis = 1; axis < axes.size(); axis++) {
    text +=
        ", " + (axes[axis].name == "variant" ? "" : axes[axis].name + '=') + axes[axis].values[point.position[axis]];
  }
  return text;
}

const PointResult &SweepResults::baseline_of(const PointResult &point) const {
  size_t index = 0;
  for (size_t axis = 0; axis < axes.size(); axis++) {
    index = index * axes[axis].values.size() + axes[axis].baseline.value_or(point.position[axis]);
  }
  return points[index];
}

}  // namespace gpuvp
