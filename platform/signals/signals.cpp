#include "platform/signals/signals.hpp"

#include <algorithm>
#include <utility>

#include "platform/common/error.hpp"

extern "C" {
#include "models/trace/options.h"
}

namespace gpuvp {

Signals::Signals(const sc_core::sc_module_name &name, std::vector<std::string> globs)
    : sc_module(name), trace_sink{}, globs_(std::move(globs)) {
  declare = [](trace_sink *self, const char *signal_name, unsigned bits, const char *const * /*value_names*/) {
    return static_cast<Signals *>(self)->add(signal_name, bits);
  };
  record = [](trace_sink *self, trace_signal signal, uint64_t picoseconds, uint64_t value) {
    static_cast<Signals *>(self)->hold(signal, picoseconds, value);
  };
  SC_METHOD(apply_changes);
  sensitive << change_due_;
}

trace_signal Signals::add(const char *name, unsigned bits) {
  const auto chooses = [name](const std::string &glob) { return trace_filter_chooses(glob.c_str(), name); };
  if (!globs_.empty() && std::none_of(globs_.begin(), globs_.end(), chooses)) return 0;
  entries_.push_back({name, bits, std::make_unique<Signal>(sc_core::sc_gen_unique_name("traced"))});
  return static_cast<trace_signal>(entries_.size());
}

void Signals::hold(trace_signal signal, uint64_t picoseconds, uint64_t value) {
  const auto change = changes_.insert({picoseconds, {entries_[signal - 1].signal.get(), value}});
  if (change == changes_.begin() && sc_core::sc_start_of_simulation_invoked()) {
    change_due_.notify(picoseconds_.delay_until(picoseconds));
  }
}

void Signals::apply_changes() {
  auto change = changes_.begin();
  for (; change != changes_.end() && picoseconds_.time_of(change->first) <= sc_core::sc_time_stamp(); ++change) {
    change->second.first->write(change->second.second);
  }
  changes_.erase(changes_.begin(), change);
  if (change != changes_.end()) change_due_.notify(picoseconds_.delay_until(change->first));
}

std::vector<std::string> Signals::names() const {
  std::vector<std::string> all;
  all.reserve(entries_.size());
  for (const Entry &entry : entries_) all.push_back(entry.name);
  return all;
}

const Signals::Signal &Signals::operator[](const std::string &name) const {
  for (const Entry &entry : entries_) {
    if (entry.name == name) return *entry.signal;
  }
  throw Error(std::string(this->name()) + " has no signal called " + name);
}

void sc_trace(sc_core::sc_trace_file *file, const Signals &signals, const std::string &prefix) {
  for (const Signals::Entry &entry : signals.entries_) {
    sc_core::sc_trace(file, entry.signal->read(), prefix.empty() ? entry.name : prefix + '.' + entry.name,
                      static_cast<int>(entry.bits));
  }
}

}  // namespace gpuvp
