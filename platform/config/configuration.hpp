// A machine: a value for every parameter in the catalog.
#pragma once

#include <cstdint>
#include <map>
#include <string>

extern "C" {
#include "models/common/cycles.h"
#include "models/common/parameter.h"
}

namespace gpuvp {

class Configuration {
 public:
  simulation_mode mode = MODE_AT;

  // Sets a key from text, as `--set KEY=VALUE` does. Throws Error.
  void set(const std::string &key, const std::string &value);

  // A block's parameters: get<dram_parameters>(dram_parameter_table).
  template <class Parameters>
  Parameters get(const parameter_table &table) const {
    Parameters parameters{};
    fill(table, &parameters);
    return parameters;
  }

 private:
  void fill(const parameter_table &table, void *parameters) const;

  std::map<std::string, uint64_t> values_;  // those that were set
};

}  // namespace gpuvp
