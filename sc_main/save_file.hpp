// GTKWave's save file for a waveform: its signals in nested groups, one for each scope, with the window in view.
#pragma once

#include <string>

extern "C" {
#include "models/trace/vcd.h"
}

namespace gpuvp {

std::string save_file_text(const vcd *waveform, const std::string &waveform_path, const std::string &save_path,
                           uint64_t from_picoseconds, uint64_t to_picoseconds);

}  // namespace gpuvp
