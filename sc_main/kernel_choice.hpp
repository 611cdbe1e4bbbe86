// One launch, as a user names it: "3" is the run's third, "scan" the first of that kernel, and "scan@2" its second.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "platform/common/recorder.hpp"

namespace gpuvp {

class KernelChoice {
 public:
  // Throws Error, naming the option.
  KernelChoice(const std::string &option, const std::string &text);

  // Give it every launch, in order. It is true of the chosen one alone.
  bool meets(const LaunchRecord &launch);
  // 0 until it has been met.
  uint64_t number() const { return number_; }
  // For a run that has ended without it: says so, and what was launched.
  std::string describe_absence() const;

 private:
  std::string words_;  // as the user typed them
  std::string name_;   // empty for any
  uint64_t wanted_ = 1, seen_ = 0, number_ = 0;
  std::set<std::string> other_names_;
};

}  // namespace gpuvp
