// What the user asked of `gpuvp run`, checked before anything is built.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/board/board.hpp"
#include "sc_main/command_line.hpp"
#include "sc_main/waveform_file.hpp"

namespace gpuvp {

struct RunRequest {
  Configuration machine;
  Software software;  // its programs may still be source files
  std::optional<std::string> stats_path;
  std::optional<WaveformRequest> waveform;
  uint64_t max_picoseconds = NEVER;
};

Syntax run_syntax();

// Throws Error.
RunRequest read_run_request(const CommandLine &line);

}  // namespace gpuvp
