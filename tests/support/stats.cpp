#include "tests/support/stats.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "tests/support/files.hpp"

namespace gpuvp::test {
namespace {

void flatten(const boost::json::value &value, const std::string &path, Fields &fields) {
  const std::string prefix = path.empty() ? "" : path + '.';
  if (const boost::json::object *object = value.if_object()) {
    for (const auto &member : *object) flatten(member.value(), prefix + std::string(member.key()), fields);
  } else if (const boost::json::array *array = value.if_array()) {
    for (size_t index = 0; index < array->size(); index++)
      flatten(array->at(index), prefix + std::to_string(index), fields);
  } else {
    fields[path] = value.is_string() ? std::string(value.as_string()) : boost::json::serialize(value);
  }
}

Counters counters_under(const Fields &fields, const std::string &prefix) {
  Counters counters;
  for (auto field = fields.lower_bound(prefix); field != fields.end() && field->first.rfind(prefix, 0) == 0; ++field) {
    counters[field->first.substr(prefix.size())] = std::stoull(field->second);
  }
  return counters;
}

}  // namespace

Fields flatten_json(const std::string &json) {
  Fields fields;
  flatten(boost::json::parse(json), "", fields);
  return fields;
}

Stats read_stats(const std::string &path) {
  Stats stats;
  stats.fields = flatten_json(read_file(path));
  stats.counters = counters_under(stats.fields, "counters.");
  for (;;) {
    const std::string kernel = "kernels." + std::to_string(stats.kernels.size()) + '.';
    if (!stats.fields.count(kernel + "name")) return stats;
    stats.kernels.push_back({stats.fields.at(kernel + "name"), std::stoull(stats.fields.at(kernel + "cycles")),
                             counters_under(stats.fields, kernel + "counters.")});
  }
}

}  // namespace gpuvp::test
