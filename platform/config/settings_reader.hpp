// Flattens nested JSON objects into dotted keys, with values as text.
#pragma once

#include <string>
#include <vector>

#include "platform/config/json_reader.hpp"

namespace gpuvp {

struct Setting {
  std::string key;
  std::string value;
  std::string place;  // FILE:LINE
};

// Each throws Error, naming the file and line, for what is no object and for a key given twice.
std::vector<JsonValue> flatten_object(const JsonValue &object);
// Also refuses a list or a null as a value.
std::vector<Setting> read_settings(const JsonValue &object);

}  // namespace gpuvp
