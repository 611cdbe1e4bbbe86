// The waveform of a run: the VCD writer, on SystemC's time, with a check of the user's filters.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sc_main/output_file.hpp"

extern "C" {
#include "models/common/cycles.h"
#include "models/trace/vcd.h"
}

namespace gpuvp {

struct WaveformRequest {
  std::string path;
  std::vector<std::string> filters;
  uint64_t from_picoseconds = 0, to_picoseconds = NEVER;
};

class WaveformFile {
 public:
  explicit WaveformFile(WaveformRequest request);

  trace_sink *sink() { return vcd_sink(writer_.get()); }
  // Once the machine is built. Throws Error, suggesting names, for a filter that chose no signal.
  void check_filters() const;
  void end();

  OutputFile &file() { return file_; }

 private:
  WaveformRequest request_;
  std::vector<const char *> filters_;
  OutputFile file_;
  std::unique_ptr<vcd, void (*)(vcd *)> writer_{nullptr, vcd_destroy};
};

}  // namespace gpuvp
