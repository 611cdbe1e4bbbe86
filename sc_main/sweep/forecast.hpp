// How long a sweep still needs. Programs differ far more than machines do, so each is judged by its own runs.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace gpuvp {

class Forecast {
 public:
  explicit Forecast(size_t workloads) : workloads_(workloads) {}

  void expect(size_t workload) { workloads_[workload].waiting++; }
  // Times count from the start of the first run.
  void note(size_t workload, double run_seconds, double now_seconds);
  // Nothing until a run has ended.
  std::optional<double> seconds_left(double now_seconds) const;

 private:
  struct Runs {
    double waiting = 0, ended = 0, seconds = 0;
  };

  std::vector<Runs> workloads_;
  Runs all_;
  double last_end_seconds_ = 0;
};

}  // namespace gpuvp
