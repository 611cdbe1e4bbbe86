#include "sc_main/sweep/forecast.hpp"

#include <algorithm>

namespace gpuvp {

void Forecast::note(size_t workload, double run_seconds, double now_seconds) {
  for (Runs *runs : {&workloads_[workload], &all_}) {
    runs->ended++;
    runs->seconds += run_seconds;
  }
  workloads_[workload].waiting--;
  last_end_seconds_ = now_seconds;
}

std::optional<double> Forecast::seconds_left(double now_seconds) const {
  if (all_.seconds == 0) return std::nullopt;
  double work = 0;
  for (const Runs &runs : workloads_) {
    const Runs &sample = runs.ended > 0 ? runs : all_;
    work += runs.waiting * sample.seconds / sample.ended;
  }
  // The pace so far takes in the number of cores, and any wait in a cluster's queue.
  const double at_last_end = work * last_end_seconds_ / all_.seconds;
  return std::max(at_last_end - (now_seconds - last_end_seconds_), at_last_end / 2);
}

}  // namespace gpuvp
