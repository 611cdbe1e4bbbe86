// A study's file, read and checked, and the points that it stands for. docs/studies.md gives the format.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "sc_main/commands.hpp"
#include "sc_main/sweep/record.hpp"

namespace gpuvp {

// An entry of "programs".
struct Workload {
  std::string place;
  std::vector<Arguments> programs;  // each a path and its arguments; they run together
  Arguments flags;                  // for the compiler
};

// What one combination of a variant and varied values comes to.
struct Setup {
  Arguments options;             // of `gpuvp run`, but for --config
  std::string built_in_machine;  // that it started from, or else
  std::string machine_json;      // the whole of it, since a machine's file may be edited while the sweep runs
  std::string departures;        // from the default machine
  simulation_mode mode = MODE_AT;
  Arguments arguments;     // added to the first program's own
  std::string loops;       // options of `gpuvp loops`; empty for no speculation
  size_t copies = 1;       // of each program
  uint32_t sm_shares = 0;  // as the machine has it
};

struct Study {
  Path folder;
  SweepResults outline;  // whose points lack a folder, a fingerprint and an outcome
  std::vector<Workload> workloads;
  std::vector<Setup> setups;  // in the order of each workload's points
  std::vector<Path> inputs;
  Limits limits;
  std::set<size_t> failing_points;  // those that the study expects to fail
};

// Throws Error, naming the file and line.
Study read_study(const std::string &path, bool quick);

}  // namespace gpuvp
