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

// With more signals than fit on a screen, only the groups of the first few start open.
constexpr size_t SCREEN_ROWS = 40, OPEN_SIGNALS = 15;

// The SMs come first, then the rest of the GPU.
int rank_of(const vcd_variable &variable) {
  const std::string_view name = variable.name;
  return name.rfind("gpu.sm", 0) == 0 ? 0 : name.rfind("gpu.", 0) == 0 ? 1 : 2;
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
  // Any group that the signal begins starts closed, if so asked.
  void add(const vcd_variable &variable, bool closes) {
    std::vector<std::string> scopes = split(variable.name, '.');
    const std::string leaf = scopes.back();
    scopes.pop_back();
    size_t shared = 0;
    while (shared < std::min(scopes.size(), groups_.size()) && groups_[shared].name == scopes[shared]) shared++;
    end_groups(shared);
    while (groups_.size() < scopes.size()) {
      groups_.push_back({scopes[groups_.size()], closes});
      row(ROW_GROUP_BEGIN | ROW_BLANK | (closes ? unsigned{ROW_CLOSED} : 0), '-' + groups_.back().name);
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
  struct Group {
    std::string name;
    bool is_closed;
  };

  void end_groups(size_t kept) {
    for (; groups_.size() > kept; groups_.pop_back()) {
      const Group &group = groups_.back();
      row(ROW_GROUP_END | ROW_BLANK | (group.is_closed ? ROW_CLOSED | ROW_COLLAPSED : 0), '-' + group.name);
    }
  }

  void row(unsigned flags, const std::string &name) { text_ << '@' << std::hex << flags << '\n' << name << '\n'; }

  std::vector<Group> groups_;  // around the latest signal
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
  std::stable_sort(variables.begin(), variables.end(), [](auto &a, auto &b) { return rank_of(a) < rank_of(b); });
  Rows rows;
  for (size_t i = 0; i < variables.size(); i++)
    rows.add(variables[i], variables.size() > SCREEN_ROWS && i >= OPEN_SIGNALS);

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
