// `gpuvp run --tls`: a plan, checked against the program, and the unit that carries it out on the board's cores.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/board/board.hpp"
#include "sc_main/command_line.hpp"
#include "sc_main/loops/plan_file.hpp"
#include "sc_main/loops/program_code.hpp"
#include "sc_main/output_file.hpp"

namespace gpuvp {

// Gives a machine whose host has one core four, and says so. Throws Error if it was the user who asked for one.
void provide_speculating_cores(const CommandLine &line, Configuration &machine);

// The options that make `gpuvp run` or `gpuvp loops` simulate the same machine and software as this command line does.
Arguments options_of_same_run(const CommandLine &line, const Configuration &machine);
// Ends such a command with a program that is compiled already.
void append_program(Arguments &command, const Program &program);

class Speculation {
 public:
  // Throws Error for a plan that does not fit the program. `times`, if given, gets a line for each chosen invocation.
  Speculation(const std::string &plan_path, const Program &program, Board &board, const Configuration &machine,
              Recorder &recorder, OutputFile *times);

  void finish() { tls_finish(unit_.get()); }

 private:
  void add_choice(const PlannedLoop &planned);

  LoopPlan plan_;
  ProgramCode code_;
  std::vector<hart *> cores_;
  OutputFile *times_;
  std::deque<std::vector<uint64_t>> loads_;
  std::deque<std::vector<producer>> producers_;
  std::vector<tls_choice> choices_;
  std::unique_ptr<tls, void (*)(tls *)> unit_{nullptr, tls_destroy};
};

}  // namespace gpuvp
