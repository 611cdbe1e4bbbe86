// Runs tasks as job arrays, through Slurm's own commands. The nodes must see the sweep's folder at the same path.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sc_main/sweep/task.hpp"

namespace gpuvp {

// What an array's script passes to `gpuvp sweep`, before a file of tasks and an index into it.
constexpr const char *SLURM_TASK_WORD = "--slurm-task";

struct SlurmRequest {
  Arguments options;  // for sbatch
  std::optional<size_t> most_at_once;
};

// Throws Error for an option that the sweep must choose itself.
void check_sbatch_options(const Arguments &options);

// Returns once every task has been reported, or the sweep is stopping. However it ends, no job is left.
void run_on_slurm(const Path &sweep_folder, const std::vector<const Task *> &tasks, const SlurmRequest &request,
                  const std::function<void(size_t, Record)> &on_end, const std::function<void()> &on_tick);

// Jobs of an earlier sweep, which had no chance to cancel them, could still write to the folder.
void end_earlier_jobs(const Path &sweep_folder);

int run_slurm_task(const Path &tasks_file, size_t index);

}  // namespace gpuvp
