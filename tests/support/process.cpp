#include "tests/support/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ostream>
#include <stdexcept>

#include "tests/support/files.hpp"

namespace gpuvp::test {
namespace {

std::string descriptor_path(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

}  // namespace

std::ostream &operator<<(std::ostream &stream, const Outcome &outcome) {
  return stream << "status " << outcome.status << "\n-- stdout --\n" << outcome.out << "-- stderr --\n" << outcome.err;
}

Process::Process(const std::vector<std::string> &command, const std::string &input, const std::string &folder)
    : out_(memfd_create("stdout", MFD_CLOEXEC)), err_(memfd_create("stderr", MFD_CLOEXEC)) {
  const int in = memfd_create("stdin", MFD_CLOEXEC);
  write_file(descriptor_path(in), input);

  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (const std::string &word : command) words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err_, STDERR_FILENO);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  // A test run in the background inherits an ignored SIGINT, which the program should not.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&id_, command.at(0).c_str(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(in);
  if (error) throw std::runtime_error("cannot start " + command[0] + ": " + std::strerror(error));
}

Process::~Process() {
  if (id_) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

std::string Process::wait_for(int stream, const std::string &text) const {
  constexpr useconds_t POLL_MICROSECONDS = 2000;
  for (;;) {
    siginfo_t ended{};
    waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT);
    std::string written = read_file(descriptor_path(stream));
    if (contains(written, text)) return written;
    if (ended.si_pid) return "";
    usleep(POLL_MICROSECONDS);
  }
}

bool Process::wait_for_output(const std::string &text) const { return !wait_for(out_, text).empty(); }
std::string Process::wait_for_error(const std::string &text) const { return wait_for(err_, text); }

void Process::send_signal(int number) const {
  if (id_) kill(id_, number);
}

Outcome Process::finish() {
  int status = 0;
  if (!id_ || waitpid(id_, &status, 0) != id_) throw std::logic_error("the process has already finished");
  id_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(descriptor_path(out_)),
          read_file(descriptor_path(err_))};
}

Outcome run_program(const std::vector<std::string> &command, const std::string &input, const std::string &folder) {
  return Process(command, input, folder).finish();
}

Outcome run_gpuvp(std::vector<std::string> arguments, const std::string &input, const std::string &folder) {
  arguments.insert(arguments.begin(), gpuvp_path());
  return run_program(arguments, input, folder);
}

std::string gpuvp_path() { return build_path("bin/gpuvp"); }
std::string source_path(const std::string &relative) { return GPUVP_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string &relative) { return GPUVP_BUILD_DIR "/" + relative; }

}  // namespace gpuvp::test
