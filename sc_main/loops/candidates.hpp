// The loops of a profile as candidates for speculation, each with its figures and the reason for its fate.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sc_main/loops/plan_file.hpp"
#include "sc_main/loops/program_code.hpp"

extern "C" {
#include "models/loops/estimate.h"
#include "models/loops/selection.h"
}

namespace gpuvp {

enum class LoopContext { none, calling, oracle };
enum class LoopPolicy { best, outermost, innermost };

// Runs the program under a plan. Gives the cycles of each chosen invocation, in order, by the loop's header.
using Trial = std::function<std::map<uint64_t, std::vector<uint64_t>>(const std::vector<PlannedLoop> &)>;

struct ChoiceOptions {
  std::optional<estimate> formula;  // without one, each loop is tried
  LoopContext context = LoopContext::none;
  LoopPolicy policy = LoopPolicy::best;
  speculation_shape shape{};
  Trial trial;
};

struct Candidate {
  PlannedLoop plan;  // whose note is the reason
  uint64_t latch = 0;
  uint64_t invocations = 0, iterations = 0, instructions = 0;
  double coverage = 0;
  std::optional<double> speedup;  // of the loop, if it could be had
  double benefit = 0;
  double chosen_coverage = 0;
};

struct LoopChoice {
  std::vector<Candidate> candidates;  // each after one that encloses it
  std::vector<nesting> nestings;
};

// Below this share of the run, a loop is not tried or listed, unless it is chosen.
constexpr double LEAST_COVERAGE = 0.002;

LoopChoice choose_loops(const profile &run, const ProgramCode &code, const ChoiceOptions &options);

}  // namespace gpuvp
