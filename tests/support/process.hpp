// Runs a program as a user would, by argument list, and captures what it writes.
#pragma once

#include <sys/types.h>

#include <iosfwd>
#include <string>
#include <vector>

namespace gpuvp::test {

struct Outcome {
  int status = -1;  // the exit status, or 128 plus the signal that killed it
  std::string out, err;
};

// For `EXPECT_EQ(outcome.status, 0) << outcome`.
std::ostream &operator<<(std::ostream &stream, const Outcome &outcome);

class Process {
 public:
  // The program is looked up in PATH. It starts in `folder`, if one is given.
  explicit Process(const std::vector<std::string> &command, const std::string &input = "",
                   const std::string &folder = "");
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  // Returns once standard output holds the text, or with false once the program has ended without writing it.
  bool wait_for_output(const std::string &text) const;
  // Likewise for standard error. Returns all of that so far, or "".
  std::string wait_for_error(const std::string &text) const;
  void send_signal(int number) const;
  Outcome finish();

 private:
  std::string wait_for(int stream, const std::string &text) const;

  pid_t id_ = 0;
  int out_, err_;
};

Outcome run_program(const std::vector<std::string> &command, const std::string &input = "",
                    const std::string &folder = "");

// Runs build/bin/gpuvp: run_gpuvp({"run", "--mode", "lt", program}).
Outcome run_gpuvp(std::vector<std::string> arguments, const std::string &input = "", const std::string &folder = "");

std::string gpuvp_path();
// source_path("sw/workloads/matmul.cu"), build_path("lib/gpuvp/firmware.elf").
std::string source_path(const std::string &relative);
std::string build_path(const std::string &relative);

}  // namespace gpuvp::test
