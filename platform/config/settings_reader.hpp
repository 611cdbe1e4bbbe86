// Flattens a JSON object, which may have comments and trailing commas, into dotted keys with values as text.
#pragma once

#include <string>
#include <vector>

namespace gpuvp {

struct Setting {
  std::string key;
  std::string value;
  std::string place;  // FILE:LINE
};

// Throws Error, naming the file and line, for broken JSON, a list, a null or a key given twice.
std::vector<Setting> read_settings(const std::string &json, const std::string &file_name);

}  // namespace gpuvp
