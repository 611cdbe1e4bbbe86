// Reads a VCD file strictly: time that fails to advance, or a change that changes nothing, throws.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpuvp::test {

// A signal's values by the picosecond at which each starts. Numbers are in decimal.
using Changes = std::map<uint64_t, std::string>;

struct Waveform {
  std::map<std::string, Changes> signals;  // by dotted name
  uint64_t start_picoseconds = 0, end_picoseconds = 0;
};

Waveform parse_waveform(const std::string &vcd);

}  // namespace gpuvp::test
