// Converts between SystemC time and cycles, at whatever time resolution the simulation has.
#pragma once

#include <cstdint>
#include <systemc>

extern "C" {
#include "models/common/cycles.h"
}

namespace gpuvp {

class Clock {
 public:
  explicit Clock(uint64_t hertz) : hertz_(hertz), ticks_per_second_(sc_core::sc_time(1, sc_core::SC_SEC).value()) {}

  uint64_t hertz() const { return hertz_; }

  // When a cycle starts, rounded down to the resolution.
  sc_core::sc_time time_of(uint64_t cycle) const {
    return sc_core::sc_time::from_value(static_cast<uint64_t>(__uint128_t{cycle} * ticks_per_second_ / hertz_));
  }

  // How long from now until a cycle starts; zero if it already has.
  sc_core::sc_time delay_until(uint64_t cycle) const {
    const sc_core::sc_time time = time_of(cycle);
    return time > sc_core::sc_time_stamp() ? time - sc_core::sc_time_stamp() : sc_core::SC_ZERO_TIME;
  }

  // The first cycle that starts at or after a time.
  uint64_t cycle_at(const sc_core::sc_time &time) const {
    return static_cast<uint64_t>((__uint128_t{time.value()} * hertz_ + ticks_per_second_ - 1) / ticks_per_second_);
  }

  uint64_t now() const { return cycle_at(sc_core::sc_time_stamp()); }

 private:
  uint64_t hertz_;
  uint64_t ticks_per_second_;
};

}  // namespace gpuvp
