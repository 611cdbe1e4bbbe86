#include "sc_main/sweep/weighted_speedup.hpp"

namespace gpuvp {
namespace {

double count_or_zero(const CounterValues &counters, const char *key) {
  const auto found = counters.find(key);
  return found == counters.end() ? 0 : static_cast<double>(found->second);
}

// A program that launches a kernel is judged by the GPU, and any other by the host.
std::optional<double> speedup_of(const CounterValues &together, const CounterValues &alone) {
  const bool on_gpu = alone.count("gpu.cycles");
  const char *cycles = on_gpu ? "gpu.cycles" : "host.cycles";
  const char *instructions = on_gpu ? "gpu.warp_instructions" : "host.instructions";
  if (count_or_zero(together, cycles) == 0) return std::nullopt;
  // Programs that shared an SM have no count of their own, and are taken to do the work that they do alone.
  const bool counted = together.count(instructions) && count_or_zero(alone, instructions) != 0;
  const double work = counted ? count_or_zero(together, instructions) / count_or_zero(alone, instructions) : 1;
  return work * count_or_zero(alone, cycles) / count_or_zero(together, cycles);
}

}  // namespace

std::optional<double> weighted_speedup(const SweepResults &results, const PointResult &point) {
  const std::vector<CounterValues> &together = point.outcome.program_counters;
  if (together.empty() || together.size() != point.runs_alone.size()) return std::nullopt;
  double sum = 0;
  for (size_t program = 0; program < together.size(); program++) {
    const std::vector<CounterValues> &alone = results.points[point.runs_alone[program]].outcome.program_counters;
    const std::optional<double> speedup = alone.empty() ? std::nullopt : speedup_of(together[program], alone[0]);
    if (!speedup) return std::nullopt;
    sum += *speedup;
  }
  return sum;
}

}  // namespace gpuvp
