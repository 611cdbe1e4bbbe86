#include "sc_main/sweep/plot.hpp"

#include "platform/config/text.hpp"
#include "sc_main/sweep/fields.hpp"

extern "C" {
#include "models/common/catalog.h"
}

namespace gpuvp {
namespace {

constexpr const char *PLOT_FORMS = "a plot is a counter, a sum, or a ratio such as a / (a + b) or 1 / a";

const counter &find_counter(const std::string &key) {
  if (key.empty() || key.find_first_of("()*- ") != std::string::npos) throw Error(PLOT_FORMS);
  if (key == WEIGHTED_SPEEDUP) throw Error(key + " must be the whole of a plot");
  std::vector<std::string> keys{WEIGHTED_SPEEDUP};
  for (const counter_table *const *table = counter_catalog; *table; table++) {
    for (size_t index = 0; index < (*table)->count; index++) {
      if (key == (*table)->rows[index].key) return (*table)->rows[index];
      keys.emplace_back((*table)->rows[index].key);
    }
  }
  throw Error("there is no counter '" + key + "'; the nearest is " + nearest(key, keys));
}

std::vector<std::string> read_sum(std::string text, bool is_in_ratio, bool has_timed_points) {
  text = trim(text);
  if (text == "1" && is_in_ratio) return {};
  const bool has_brackets = !text.empty() && text.front() == '(' && text.back() == ')';
  std::vector<std::string> keys = split(has_brackets ? text.substr(1, text.size() - 2) : text, '+');
  if (keys.size() > 1 && is_in_ratio && !has_brackets) throw Error(PLOT_FORMS);
  for (std::string &key : keys) {
    key = trim(key);
    if (find_counter(key).modes == COUNTER_AT_ONLY && !has_timed_points) throw Error("mode lt does not count " + key);
  }
  return keys;
}

}  // namespace

Plot read_plot(const JsonValue &entry, bool has_timed_points) {
  const Fields fields = entry.kind == JsonValue::Kind::object ? fields_of(entry, "", {"name", "value", "relative"})
                                                              : Fields{{"value", entry}};
  const JsonValue *value = find_field(fields, "value"), *name = find_field(fields, "name");
  if (!value) refuse(entry, R"(this plot needs a "value")");
  Plot plot;
  plot.name = trim(text_of(name ? *name : *value));
  if (const JsonValue *relative = find_field(fields, "relative")) {
    const std::string flag = lower_case(trim(text_of(*relative)));
    if (flag != "true" && flag != "false")
      refuse(*relative, "relative takes true or false, not " + relative->describe());
    plot.relative = flag == "true";
  }
  if (trim(text_of(*value)) == WEIGHTED_SPEEDUP) {
    plot.numerator = {WEIGHTED_SPEEDUP};
    return plot;
  }
  const std::vector<std::string> sides = split(text_of(*value), '/');
  at_place(value->place + ": cannot plot '" + value->text + "'", [&] {
    if (sides.size() > 2) throw Error(PLOT_FORMS);
    plot.numerator = read_sum(sides[0], sides.size() == 2, has_timed_points);
    if (sides.size() == 2) plot.denominator = read_sum(sides[1], true, has_timed_points);
  });
  return plot;
}

}  // namespace gpuvp
