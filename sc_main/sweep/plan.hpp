// Turns a study's points into tasks: the folder of each, its command, and the fingerprint of all that it depends on.
#pragma once

#include <string>
#include <vector>

#include "sc_main/sweep/snapshot.hpp"
#include "sc_main/sweep/sweep_folder.hpp"
#include "sc_main/sweep/task.hpp"

namespace gpuvp {

struct PlannedTask {
  Task task;
  size_t workload = 0;
  std::vector<size_t> points;  // several, if they come to the same run
};

// Fills in each point's folder and fingerprint. A point whose program did not compile gets an error, and no task.
// Adds the extra points that a weighted speedup needs.
std::vector<PlannedTask> plan_tasks(const Study &study, const Snapshot &snapshot, SweepFolder &folder,
                                    SweepResults &results);

}  // namespace gpuvp
