// For the JSON files that a sweep itself writes.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <string>
#include <vector>

#include "platform/common/recorder.hpp"
#include "sc_main/format.hpp"

namespace gpuvp {

namespace json = boost::json;

constexpr int64_t SWEEP_FORMAT = 1;

inline std::string string_of(const json::value &value) { return std::string(value.as_string()); }

inline std::vector<std::string> strings_of(const json::value &list) {
  std::vector<std::string> strings;
  for (const json::value &item : list.as_array()) strings.push_back(string_of(item));
  return strings;
}

inline CounterValues counters_of(const json::value &object) {
  CounterValues counters;
  for (const auto &[key, value] : object.as_object())
    counters.emplace_hint(counters.end(), key, value.to_number<uint64_t>());
  return counters;
}

// Of a list of programs, each an object with "counters".
inline std::vector<CounterValues> program_counters_of(const json::value &document) {
  std::vector<CounterValues> counters;
  if (const json::value *programs = document.as_object().if_contains("programs")) {
    for (const json::value &program : programs->as_array()) counters.push_back(counters_of(program.at("counters")));
  }
  return counters;
}

// Bytes that are not UTF-8 become U+FFFD, so that every reader takes the file.
inline json::value text_json(const std::string &text) { return json::parse(json_string(text)); }

inline json::array texts_json(const std::vector<std::string> &texts) {
  json::array list;
  for (const std::string &text : texts) list.push_back(text_json(text));
  return list;
}

}  // namespace gpuvp
