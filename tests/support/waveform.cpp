#include "tests/support/waveform.hpp"

#include <sstream>
#include <stdexcept>
#include <vector>

namespace gpuvp::test {
namespace {

// Returns each signal's name by its code.
std::map<std::string, std::string> read_definitions(std::istream &words) {
  std::map<std::string, std::string> names;
  std::vector<std::string> scopes{""};
  std::string word, kind, bits, code, name;
  while (words >> word && word != "$enddefinitions") {
    if (word == "$scope" && words >> kind >> name) scopes.push_back(scopes.back() + name + '.');
    if (word == "$upscope") scopes.pop_back();
    if (word == "$var" && words >> kind >> bits >> code >> name) names[code] = scopes.back() + name;
  }
  if (!words || scopes.size() != 1) throw std::runtime_error("the definitions are not whole");
  return names;
}

}  // namespace

Waveform parse_waveform(const std::string &vcd) {
  std::istringstream words(vcd);
  const std::map<std::string, std::string> names = read_definitions(words);
  Waveform waveform;
  bool started = false;
  for (std::string word; words >> word;) {
    if (word[0] == '$') continue;
    std::string value = word.substr(0, 1), code = word.substr(1);
    if (word[0] == '#') {
      const uint64_t time = std::stoull(code);
      if (started && time <= waveform.end_picoseconds) throw std::runtime_error("time does not advance at " + word);
      if (!started) waveform.start_picoseconds = time;
      waveform.end_picoseconds = time;
      started = true;
      continue;
    }
    if (word[0] == 'b' || word[0] == 's') {
      value = word[0] == 's' ? code : std::to_string(std::stoull(code, nullptr, 2));
      words >> code;
    }
    Changes &changes = waveform.signals[names.at(code)];
    const bool repeats = !changes.empty() && changes.rbegin()->second == value;
    if (repeats || !changes.emplace(waveform.end_picoseconds, value).second) {
      throw std::runtime_error(names.at(code) + " is written needlessly");
    }
  }
  if (waveform.signals.size() != names.size()) throw std::runtime_error("a signal has no value, or two share a name");
  return waveform;
}

}  // namespace gpuvp::test
