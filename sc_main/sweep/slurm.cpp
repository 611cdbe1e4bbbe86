#include "sc_main/sweep/slurm.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "platform/common/error.hpp"
#include "platform/config/text.hpp"
#include "sc_main/format.hpp"
#include "sc_main/shell_words.hpp"
#include "sc_main/sweep/processes.hpp"

namespace gpuvp {
namespace {

constexpr const char *SLURM_FOLDER = "snapshot/slurm";
// Holds the name of the jobs, then the sweep's folder, for as long as there may be any.
constexpr const char *JOBS_FILE = "snapshot/slurm/jobs";
constexpr double CANCEL_WAIT_SECONDS = 120, SILENT_CONTROLLER_SECONDS = 1800;

struct Reply {
  bool succeeded;
  std::string out, err;
};

// A stop lets it finish: a job that sbatch was submitting could otherwise appear after the cancel.
Reply ask_slurm(const Arguments &command) {
  const Descriptor out(memfd_create("out", MFD_CLOEXEC)), err(memfd_create("err", MFD_CLOEXEC));
  Child child{command, ".", out, err};
  child.stops_with_sweep = false;
  const bool succeeded = run_child(child).succeeded();
  return {succeeded, out.contents(), trim(err.contents())};
}

std::string demand_of_slurm(const Arguments &command) {
  const Reply reply = ask_slurm(command);
  if (!reply.succeeded) throw Error(command[0] + " failed: " + reply.err);
  return reply.out;
}

// A user's own defaults for these commands could hide our jobs, or make scancel ask questions.
void forget_query_defaults() {
  std::vector<std::string> names;
  for (char **entry = environ; *entry; entry++) names.push_back(split(*entry, '=')[0]);
  for (const std::string &name : names) {
    if (name.rfind("SQUEUE_", 0) == 0 || name.rfind("SCANCEL_", 0) == 0 || name == "SBATCH_WAIT")
      unsetenv(name.c_str());
  }
}

Arguments cancel_command(const std::string &name) { return {"scancel", "--name=" + name}; }
// A line for each task that has not ended: JOB_INDEX.
Arguments queue_command(const std::string &name) {
  return {"squeue", "--all", "--noheader", "--array", "--name=" + name, "--format=%i"};
}

void cancel_and_wait(const std::string &name) {
  demand_of_slurm(cancel_command(name));
  for (double waited = 0, pause = 0.05; !trim(demand_of_slurm(queue_command(name))).empty(); waited += pause) {
    if (waited > CANCEL_WAIT_SECONDS) throw Error("Slurm has not ended the jobs named " + name);
    pause = std::min(2.0, pause * 1.5);
    usleep(static_cast<useconds_t>(pause * 1e6));
  }
}

// Cancels the jobs if this process dies, even of SIGKILL.
class Watchdog {
 public:
  explicit Watchdog(const std::string &name) {
    const Arguments command = cancel_command(name);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (id_ = fork()) < 0) fail_to("start", command[0]);
    if (id_ == 0) {
      setsid();
      dup2(ends[0], STDIN_FILENO);
      closefrom(STDERR_FILENO + 1);  // the folder's lock among them
      for (char byte; read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) {
      }
      execlp(command[0].c_str(), command[0].c_str(), command[1].c_str(), nullptr);
      _exit(STATUS_ERROR);
    }
    close(ends[0]);
    life_.emplace(ends[1]);
  }
  Watchdog(const Watchdog &) = delete;
  Watchdog &operator=(const Watchdog &) = delete;
  ~Watchdog() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_ = 0;
  std::optional<Descriptor> life_;
};

size_t largest_array() {
  const std::string settings = demand_of_slurm({"scontrol", "show", "config"});
  const auto setting = [&](const char *name) {
    const size_t at = settings.find(name);
    return at == std::string::npos ? SIZE_MAX : std::strtoul(&settings[settings.find('=', at) + 1], nullptr, 10);
  };
  // Ended jobs count against MaxJobCount for a while, and so do other users'.
  const size_t size =
      std::min({setting("\nMaxArraySize "), setting("max_array_tasks="), setting("\nMaxJobCount ") / 2 + 1});
  if (size == 0) throw Error("this cluster has no job arrays: its MaxArraySize is 0");
  return size;
}

// In the name of a job's output, sbatch replaces what follows a percent sign.
std::string literal_pattern(const std::string &path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

class Arrays {
 public:
  Arrays(const Path &sweep_folder, std::string name, const std::vector<const Task *> &tasks,
         const SlurmRequest &request, const std::function<void(size_t, Record)> &on_end)
      : folder_(sweep_folder / SLURM_FOLDER),
        name_(std::move(name)),
        tasks_(tasks),
        request_(request),
        on_end_(on_end) {
    std::string lines;
    for (const Task *task : tasks) lines += serialize_task(*task) + '\n';
    const Path tasks_file = folder_ / (name_ + ".tasks");
    replace_file(tasks_file, lines);
    replace_file(script(), "#!/bin/sh\nexec " +
                               join_words({tasks[0]->command[0], "sweep", SLURM_TASK_WORD, tasks_file}) +
                               " $(($1 + SLURM_ARRAY_TASK_ID))\n");
  }

  // Looks often at first, and less as the sweep grows old, to spare the controller and the file server.
  void run(size_t array_size, const std::function<void()> &on_tick) {
    array_size_ = array_size;
    const double start = steady_seconds();
    double next_query = start + 1;
    last_answer_seconds_ = start;
    while (!sweep_is_stopping() && (next_task_ < tasks_.size() || !jobs_.empty())) {
      while (may_submit()) submit_array();
      const double now = steady_seconds(), age = now - start;
      if (now >= next_query) {
        find_lost_tasks();
        next_query = steady_seconds() + std::clamp(age / 10, 1.0, 30.0);
      }
      const double scan_start = steady_seconds();
      for (auto job = jobs_.begin(); job != jobs_.end();) job = collect(job->first) ? jobs_.erase(job) : std::next(job);
      const double scan_seconds = steady_seconds() - scan_start;
      on_tick();
      if (!jobs_.empty() || is_held_back_) pause_for(std::max(std::clamp(age / 100, 0.05, 1.0), 10 * scan_seconds));
    }
  }

  bool has_lost_tasks() const { return has_lost_tasks_; }

 private:
  struct Job {
    std::string id;
    bool was_absent = false;
  };

  Path script() const { return folder_ / "task.sh"; }

  // Slurm throttles each array by itself, so under -j one waits for the one before.
  bool may_submit() const {
    return next_task_ < tasks_.size() && !is_held_back_ && !sweep_is_stopping() &&
           (!request_.most_at_once || jobs_.empty());
  }

  void submit_array() {
    const size_t count = std::min(array_size_, tasks_.size() - next_task_);
    std::string indices = "0-" + std::to_string(count - 1);
    if (request_.most_at_once) indices += '%' + std::to_string(*request_.most_at_once);
    Arguments command{"sbatch"};
    command.insert(command.end(), request_.options.begin(), request_.options.end());
    command.insert(command.end(),
                   {"--parsable", "--job-name=" + name_, "--array=" + indices, "--chdir=/",
                    "--output=" + literal_pattern(folder_) + "/%A_%a.txt", script(), std::to_string(next_task_)});
    const Reply reply = ask_slurm(command);
    if (!reply.succeeded) return back_off(reply, count);
    const std::string id = split(split(trim(reply.out), '\n').back(), ';')[0];
    if (id.empty() || id.find_first_not_of("0123456789") != std::string::npos) {
      throw Error("sbatch submitted no job: " + trim(reply.out + reply.err));
    }
    for (size_t index = 0; index < count; index++) jobs_[next_task_++] = {id + '_' + std::to_string(index)};
  }

  // A cluster may limit a user's queued jobs, and tells by how much only in refusing.
  void back_off(const Reply &refusal, size_t count) {
    if (sweep_is_stopping()) return;
    const bool is_full = refusal.err.find("MaxSubmit") != std::string::npos ||
                         refusal.err.find("GrpSubmit") != std::string::npos ||
                         refusal.err.find("temporarily unavailable") != std::string::npos;
    if (!is_full || (next_task_ == 0 && count == 1)) throw Error("sbatch failed: " + refusal.err);
    if (next_task_ == 0 || (jobs_.empty() && count > 1)) array_size_ = count / 2;
    is_held_back_ = next_task_ > 0;
  }

  bool collect(size_t task) {
    std::optional<Record> record = read_record(tasks_[task]->folder, tasks_[task]->fingerprint);
    if (record) on_end_(task, std::move(*record));
    return record.has_value();
  }

  // A job that has left the queue with no result was cancelled, ran out of time or memory, or lost its node.
  void find_lost_tasks() {
    const Reply reply = ask_slurm(queue_command(name_));
    if (!reply.succeeded) {
      if (steady_seconds() - last_answer_seconds_ > SILENT_CONTROLLER_SECONDS)
        throw Error("squeue failed: " + reply.err);
      return;
    }
    last_answer_seconds_ = steady_seconds();
    is_held_back_ = false;
    std::set<std::string> queued;
    for (const std::string &line : split(reply.out, '\n')) queued.insert(trim(line));
    for (auto entry = jobs_.begin(); entry != jobs_.end();) {
      auto &[task, job] = *entry;
      const bool is_absent = queued.count(job.id) == 0;
      // Opening the folders makes NFS forget that a file was not there, and the second look gives it time.
      if (is_absent) {
        for (const Path &path : {tasks_[task]->folder.parent_path(), tasks_[task]->folder}) read_if_present(path);
      }
      const bool is_gone = std::exchange(job.was_absent, is_absent) && is_absent;
      if (is_gone && !collect(task)) report_lost(task, job);
      entry = is_gone ? jobs_.erase(entry) : std::next(entry);
    }
  }

  void report_lost(size_t task, const Job &job) {
    has_lost_tasks_ = true;
    const std::optional<std::string> log = read_if_present(folder_ / (job.id + ".txt"));
    const std::string why =
        log ? split(trim(*log), '\n').back() : "it was cancelled, or its node cannot write to the folder";
    const std::string cause =
        "Slurm's job " + job.id + " ended with no result" + (why.empty() ? "" : ": " + printable(why));
    on_end_(task, {{PointStatus::error, cause, {}}, {}});
  }

  Path folder_;
  std::string name_;
  const std::vector<const Task *> &tasks_;
  const SlurmRequest &request_;
  const std::function<void(size_t, Record)> &on_end_;
  size_t array_size_ = 0, next_task_ = 0;
  std::map<size_t, Job> jobs_;  // by task, those that have been submitted and have no result
  bool is_held_back_ = false, has_lost_tasks_ = false;
  double last_answer_seconds_ = 0;
};

}  // namespace

void check_sbatch_options(const Arguments &options) {
  const std::set<std::string> ours{"--array", "-a",     "--job-name", "-J", "--output", "-o", "--wait",
                                   "-W",      "--wrap", "--clusters", "-M", "--chdir",  "-D"};
  for (const std::string &option : options) {
    const std::string name = option.rfind("--", 0) == 0 ? split(option, '=')[0] : option.substr(0, 2);
    if (ours.count(name))
      throw Error("sbatch's " + name + " cannot be passed on: the sweep needs it to follow its jobs");
  }
}

void run_on_slurm(const Path &sweep_folder, const std::vector<const Task *> &tasks, const SlurmRequest &request,
                  const std::function<void(size_t, Record)> &on_end, const std::function<void()> &on_tick) {
  forget_query_defaults();
  const size_t array_size = largest_array();
  const std::string name = "gpuvp-" + Digest().add(sweep_folder.string()).add(std::to_string(steady_seconds())).text();
  std::filesystem::remove_all(sweep_folder / SLURM_FOLDER);
  make_folders(sweep_folder / SLURM_FOLDER);
  replace_file(sweep_folder / JOBS_FILE, name + '\n' + sweep_folder.string());
  const Watchdog watchdog(name);
  Arrays arrays(sweep_folder, name, tasks, request, on_end);
  try {
    arrays.run(array_size, on_tick);
  } catch (...) {
    ask_slurm(cancel_command(name));
    throw;
  }
  if (sweep_is_stopping()) cancel_and_wait(name);
  std::error_code ignored;
  std::filesystem::remove_all(sweep_folder / (arrays.has_lost_tasks() ? JOBS_FILE : SLURM_FOLDER), ignored);
}

void end_earlier_jobs(const Path &sweep_folder) {
  const std::optional<std::string> jobs = read_if_present(sweep_folder / JOBS_FILE);
  if (!jobs) return;
  const std::string name = split(*jobs, '\n')[0];
  // In a copy of the folder, the jobs are the original's.
  if (*jobs == name + '\n' + sweep_folder.string()) {
    try {
      forget_query_defaults();
      cancel_and_wait(name);
    } catch (const Error &error) {
      throw Error(std::string(error.what()) + "\nAn earlier sweep may have left jobs named " + name +
                  ". If there are none, delete " + (sweep_folder / JOBS_FILE).string());
    }
  }
  std::filesystem::remove(sweep_folder / JOBS_FILE);
}

int run_slurm_task(const Path &tasks_file, size_t index) {
  std::ifstream lines(tasks_file);
  for (size_t skipped = 0; skipped < index; skipped++) lines.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  std::string line;
  if (!std::getline(lines, line)) fail_to("read", tasks_file);
  catch_stop_signals();
  RunSlots slot(1);
  run_task(parse_task(line), slot, 0);
  die_if_stopping();
  return 0;
}

}  // namespace gpuvp
