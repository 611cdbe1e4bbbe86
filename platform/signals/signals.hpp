// The modules' waveform signals as sc_signals, for sc_trace and for processes that wait on them.
//
//   gpuvp::Signals signals("signals", {"gpu.sm0", "gpu.dram*"});
//   recorder.trace = &signals;
//   gpuvp::Gpu<> gpu("gpu", configuration, recorder);
//   sc_trace(file, signals, "top");
//
// Modules run ahead of SystemC's time, so a change waits here until its own time has come.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <systemc>
#include <vector>

#include "platform/common/clock.hpp"

extern "C" {
#include "models/trace/trace.h"
}

namespace gpuvp {

class Signals : public sc_core::sc_module, public trace_sink {
 public:
  using Signal = sc_core::sc_signal<sc_dt::uint64>;

  // Keeps the signals whose names, or those of whose scopes, match a glob; with no globs, all of them.
  explicit Signals(const sc_core::sc_module_name &name, std::vector<std::string> globs = {});

  std::vector<std::string> names() const;
  // By its full name, such as "gpu.sm0.warp1.pc". Throws Error if there is none.
  const Signal &operator[](const std::string &name) const;

  // Traces them all, each with its own width, in the scope `prefix` unless that is empty.
  friend void sc_trace(sc_core::sc_trace_file *file, const Signals &signals, const std::string &prefix);

 private:
  SC_HAS_PROCESS(Signals);

  struct Entry {
    std::string name;
    unsigned bits;
    std::unique_ptr<Signal> signal;
  };

  trace_signal add(const char *name, unsigned bits);
  void hold(trace_signal signal, uint64_t picoseconds, uint64_t value);
  void apply_changes();

  std::vector<std::string> globs_;
  std::vector<Entry> entries_;
  std::multimap<uint64_t, std::pair<Signal *, uint64_t>> changes_;  // by picosecond, then in the order of their making
  Clock picoseconds_{PICOSECONDS_PER_SECOND};
  sc_core::sc_event change_due_;
};

}  // namespace gpuvp
