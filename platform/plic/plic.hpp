// The PLIC as a module.
#pragma once

#include <vector>

#include "platform/bus/register_device.hpp"
#include "platform/common/clock.hpp"
#include "platform/common/recorder.hpp"

extern "C" {
#include "models/plic/plic.h"
}

namespace gpuvp {

class Plic : public RegisterDevice {
 public:
  struct Source {
    unsigned number;
    const char *name;  // in the waveform
  };

  // One for each source, in order.
  sc_core::sc_vector<sc_core::sc_in<bool>> lines;
  // One for each context: core N has 2N for M mode and 2N + 1 for S mode.
  sc_core::sc_vector<sc_core::sc_out<bool>> interrupts;

  Plic(const sc_core::sc_module_name &name, std::vector<Source> sources, uint32_t cores, const Clock &clock,
       const Recorder &recorder);

 private:
  bool read(uint64_t offset, unsigned bytes, uint64_t &value) override;
  bool write(uint64_t offset, unsigned bytes, uint64_t value) override;
  void drive_lines() override;

  plic model_{};
  std::vector<Source> sources_;
  Clock clock_;
  trace_scope scope_;
  std::vector<trace_signal> line_signals_, interrupt_signals_;
};

}  // namespace gpuvp
