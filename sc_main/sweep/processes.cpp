#include "sc_main/sweep/processes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <thread>
#include <vector>

namespace gpuvp {
namespace {

constexpr int GRACE_MILLISECONDS = 5000, SLICE_MILLISECONDS = 500;
constexpr std::chrono::milliseconds TICK{200};

std::atomic<int> stopping_signal{0};
int stop_event = -1;  // readable once the sweep is stopping, which wakes every thread

void note_stop(int number) {
  const int saved = errno;
  stopping_signal = number;
  eventfd_write(stop_event, 1);
  errno = saved;
}

// vfork, since fork copies page tables and posix_spawn cannot tie the child's life to ours. The child holds `life`
// open.
pid_t start_child(const Child &child, int life) {
  std::vector<char *> words;
  for (const std::string &word : child.command) words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);
  const Descriptor nothing("/dev/null", O_RDONLY);
  const pid_t parent = getpid();
  volatile int failure = 0;

  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions): see above
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, child.orphan_signal);
    if (getppid() == parent && dup2(nothing.number(), STDIN_FILENO) >= 0 &&
        dup2(child.out.number(), STDOUT_FILENO) >= 0 && dup2(child.err.number(), STDERR_FILENO) >= 0 &&
        fcntl(life, F_SETFD, 0) == 0 && chdir(child.folder.c_str()) == 0) {
      execvp(words[0], words.data());
    }
    failure = errno;
    _exit(STATUS_ERROR);
  }
  if (id > 0 && failure == 0) return id;
  if (id > 0) {
    waitpid(id, nullptr, 0);
    errno = failure;
  }
  fail_to("start", child.command[0]);
}

enum class Waking { ended, stopping, timed_out };

// Counts in slices, so that the time for which Ctrl-Z holds the sweep is not held against the child.
Waking await_child(const Descriptor &life, uint64_t milliseconds, bool stops_with_sweep) {
  pollfd watched[] = {{life.number(), POLLIN, 0}, {stops_with_sweep ? stop_event : -1, POLLIN, 0}};
  while (milliseconds > 0) {
    const uint64_t slice = std::min<uint64_t>(milliseconds, SLICE_MILLISECONDS);
    const int ready = poll(watched, std::size(watched), static_cast<int>(slice));
    if (ready > 0) return watched[0].revents ? Waking::ended : Waking::stopping;
    if (ready == 0) milliseconds -= slice;
  }
  return Waking::timed_out;
}

// Each child takes a few, and the usual limit is too low for a machine with hundreds of cores.
void allow_most_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void catch_stop_signals() {
  stop_event = eventfd(0, EFD_CLOEXEC);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hang-up stays ignored.
    if (std::signal(number, note_stop) == SIG_IGN && number != SIGTERM) std::signal(number, SIG_IGN);
  }
  std::signal(SIGCHLD, SIG_DFL);
}

bool sweep_is_stopping() { return stopping_signal != 0; }

void die_if_stopping() {
  if (!sweep_is_stopping()) return;
  std::signal(stopping_signal, SIG_DFL);
  std::raise(stopping_signal);
}

void pause_for(double seconds) {
  pollfd watched{stop_event, POLLIN, 0};
  poll(&watched, 1, static_cast<int>(seconds * 1000));
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ChildEnding run_child(const Child &child) {
  // The pipe closes when the child ends, which poll can wait for on any kernel.
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail_to("start", child.command[0]);
  const Descriptor life(ends[0]);
  const pid_t id = start_child(child, Descriptor(ends[1]).number());

  const Waking waking = await_child(life, child.timeout_picoseconds / (1000 * MICROSECONDS), child.stops_with_sweep);
  if (waking != Waking::ended) {
    kill(id, SIGTERM);
    if (await_child(life, GRACE_MILLISECONDS, false) != Waking::ended) kill(id, SIGKILL);
  }
  int status = 0;
  waitpid(id, &status, 0);
  return {WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0, waking == Waking::timed_out};
}

void work_in_parallel(size_t count, size_t jobs, const std::function<void(size_t)> &work,
                      const std::function<void()> &on_tick) {
  allow_most_open_files();
  std::atomic<size_t> next{0};
  const auto guarded = [&](const auto &action) {
    try {
      action();
    } catch (...) {
      next = count;
      throw;
    }
  };
  const auto take_work = [&] {
    for (size_t index; !sweep_is_stopping() && (index = next++) < count;) guarded([&] { work(index); });
  };
  std::vector<std::future<void>> workers;
  guarded([&] {
    while (workers.size() < std::min(jobs, count)) workers.push_back(std::async(std::launch::async, take_work));
    for (std::future<void> &worker : workers) {
      while (worker.wait_for(TICK) != std::future_status::ready) on_tick();
      worker.get();
    }
  });
}

size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<size_t>(CPU_COUNT(&cores));
  return std::max(1u, std::thread::hardware_concurrency());
}

}  // namespace gpuvp
