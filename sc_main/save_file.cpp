#include "sc_main/save_file.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>
#include <vector>

#include "platform/config/text.hpp"
#include "sc_main/format.hpp"

namespace gpuvp {
namespace {

// The flags of a row, as GTKWave numbers them.
enum RowFlags : unsigned {
  ROW_HEXADECIMAL = 0x2,
  ROW_DECIMAL = 0x4,
  ROW_BINARY = 0x8,
  ROW_RIGHT_JUSTIFIED = 0x20,
  ROW_BLANK = 0x200,
  ROW_COLLAPSED = 0x1000,
  ROW_CLOSED = 0x400000,
  ROW_GROUP_BEGIN = 0x800000,
  ROW_GROUP_END = 0x1000000,
};

// Rows that fit on a screen. With more signals than this, groups start closed, but for the first of each kind.
constexpr size_t SCREEN_ROWS = 40;

bool is_later_instance(const std::string &scope) {
  const size_t stem = scope.find_last_not_of("0123456789") + 1;
  return stem > 1 && stem < scope.size() && scope.substr(stem) != "0";
}

unsigned radix_of(const vcd_variable &variable, const std::string &leaf) {
  if (variable.bits == 1 && !variable.has_value_names) return ROW_BINARY;
  for (const char *word : {"pc", "address", "lanes", "cause"}) {
    if (leaf.find(word) != std::string::npos) return ROW_HEXADECIMAL;
  }
  return ROW_DECIMAL;
}

class Rows {
 public:
  explicit Rows(bool is_crowded) : is_crowded_(is_crowded) {}

  void add(const vcd_variable &variable) {
    std::vector<std::string> scopes = split(variable.name, '.');
    const std::string leaf = scopes.back();
    scopes.pop_back();
    const auto shared = static_cast<size_t>(
        std::mismatch(scopes.begin(), scopes.end(), open_.begin(), open_.end()).first - scopes.begin());
    end_groups(shared);
    while (open_.size() < scopes.size()) {
      open_.push_back(scopes[open_.size()]);
      row(ROW_GROUP_BEGIN | ROW_BLANK | (starts_closed() ? unsigned{ROW_CLOSED} : 0), '-' + open_.back());
    }
    const bool is_vector = variable.bits > 1 && !variable.has_value_names;
    row(radix_of(variable, leaf) | ROW_RIGHT_JUSTIFIED,
        variable.name + (is_vector ? '[' + std::to_string(variable.bits - 1) + ":0]" : ""));
  }

  std::string text() {
    end_groups(0);
    return text_.str();
  }

 private:
  bool starts_closed() const {
    return is_crowded_ && (is_later_instance(open_.back()) || (open_.size() > 1 && open_.back() == "rings"));
  }

  void end_groups(size_t kept) {
    for (; open_.size() > kept; open_.pop_back()) {
      row(ROW_GROUP_END | ROW_BLANK | (starts_closed() ? ROW_CLOSED | ROW_COLLAPSED : 0), '-' + open_.back());
    }
  }

  void row(unsigned flags, const std::string &name) { text_ << '@' << std::hex << flags << '\n' << name << '\n'; }

  bool is_crowded_;
  std::vector<std::string> open_;
  std::ostringstream text_;
};

}  // namespace

std::string save_file_text(const vcd *waveform, const std::string &waveform_path, const std::string &save_path,
                           uint64_t from_picoseconds, uint64_t to_picoseconds) {
  std::vector<vcd_variable> variables;
  vcd_list_variables(
      waveform,
      [](void *list, const vcd_variable *each) { static_cast<decltype(variables) *>(list)->push_back(*each); },
      &variables);
  Rows rows(variables.size() > SCREEN_ROWS);
  for (const vcd_variable &variable : variables) rows.add(variable);

  // At a zoom of -z, GTKWave shows 2^z units of time in 200 pixels. Given both paths, it finds a pair that was moved.
  constexpr double WAVE_PIXELS = 1100, FRAME_PIXELS = 200;
  const double span = std::max(static_cast<double>(to_picoseconds - from_picoseconds), WAVE_PIXELS);
  std::ostringstream text;
  text << "[dumpfile] \"" << printable(std::filesystem::absolute(waveform_path).lexically_normal()) << "\"\n"
       << "[savefile] \"" << printable(std::filesystem::absolute(save_path).lexically_normal()) << "\"\n"
       << "[timestart] " << from_picoseconds << "\n[size] 1500 900\n"
       << '*' << -std::log2(span / WAVE_PIXELS * FRAME_PIXELS) << " -1\n"
       << "[sst_expanded] 0\n[signals_width] 300\n";
  return text.str() + rows.text();
}

}  // namespace gpuvp
