// The catalog's parameters as users see them: by key, with values as text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

extern "C" {
#include "models/common/parameter.h"
}

namespace gpuvp {

// Sorted group by group, each group's own keys before its subgroups.
std::vector<const parameter *> all_parameters();

// Throws Error, naming the nearest valid key.
const parameter &find_parameter(const std::string &key);

// Throws Error, naming the key, the cause and the range.
uint64_t parse_value(const parameter &row, const std::string &text);
std::string format_value(const parameter &row, uint64_t value);

// Such as "1 to 1024" or "gto or lrr".
std::string describe_range(const parameter &row);

}  // namespace gpuvp
