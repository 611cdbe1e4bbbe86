// Reads a stats file, which must be strict JSON.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpuvp::test {

using Counters = std::map<std::string, uint64_t>;

// Every plain value of a document as text, by dotted path: "config.gpu.sms" is "80", "kernels.0.grid.1" is "13".
using Fields = std::map<std::string, std::string>;

struct KernelStats {
  std::string name;
  uint64_t cycles = 0;
  Counters counters;
};

struct Stats {
  Counters counters;
  std::vector<KernelStats> kernels;
  Fields fields;
};

Stats read_stats(const std::string &path);
Fields flatten_json(const std::string &json);

}  // namespace gpuvp::test
