#include "sc_main/sweep/record.hpp"

#include "sc_main/sweep/json.hpp"

namespace gpuvp {
namespace {

constexpr const char *RECORD_FILE = "result.json";

json::value limit_json(uint64_t picoseconds) { return picoseconds == NEVER ? json::value() : json::value(picoseconds); }
uint64_t limit_of(const json::value &value) { return value.is_null() ? NEVER : value.to_number<uint64_t>(); }

uint64_t stats_bytes(const Path &point_folder) {
  std::error_code code;
  const uint64_t bytes = std::filesystem::file_size(point_folder / "stats.json", code);
  return code ? 0 : bytes;
}

}  // namespace

bool Record::holds_under(const Limits &now) const {
  const bool same_max_time = now.max_time_picoseconds == limits.max_time_picoseconds;
  switch (outcome.status) {
  case PointStatus::missing:
  case PointStatus::error: return false;
  case PointStatus::max_time: return same_max_time;
  case PointStatus::timeout: return same_max_time && now.timeout_picoseconds == limits.timeout_picoseconds;
  default: return same_max_time || simulated_ns < now.max_time_picoseconds / NANOSECONDS;
  }
}

void write_record(const Path &point_folder, const std::string &fingerprint, const Record &record) {
  const CounterValues &counters = record.outcome.counters;
  json::array programs;
  for (const CounterValues &own : record.outcome.program_counters) {
    programs.push_back(json::object{{"counters", json::object(own.begin(), own.end())}});
  }
  const json::object members{{"format", SWEEP_FORMAT},
                             {"fingerprint", fingerprint},
                             {"status", status_name(record.outcome.status)},
                             {"cause", text_json(record.outcome.cause)},
                             {"wall_us", static_cast<uint64_t>(record.wall_seconds * 1e6)},
                             {"simulated_ns", record.simulated_ns},
                             {"max_time_ps", limit_json(record.limits.max_time_picoseconds)},
                             {"timeout_ps", limit_json(record.limits.timeout_picoseconds)},
                             {"stats_bytes", stats_bytes(point_folder)},
                             {"counters", json::object(counters.begin(), counters.end())},
                             {"programs", programs}};
  replace_file(point_folder / RECORD_FILE, json::serialize(members) + '\n');
}

std::optional<Record> read_record(const Path &point_folder, const std::string &fingerprint) {
  const std::optional<std::string> text = read_if_present(point_folder / RECORD_FILE);
  if (!text) return std::nullopt;
  try {
    const json::value members = json::parse(*text);
    if (members.at("format") != SWEEP_FORMAT || string_of(members.at("fingerprint")) != fingerprint ||
        members.at("stats_bytes").to_number<uint64_t>() != stats_bytes(point_folder)) {
      return std::nullopt;
    }
    return Record{{status_named(string_of(members.at("status"))), string_of(members.at("cause")),
                   counters_of(members.at("counters")), program_counters_of(members)},
                  {limit_of(members.at("max_time_ps")), limit_of(members.at("timeout_ps"))},
                  members.at("simulated_ns").to_number<uint64_t>(),
                  members.at("wall_us").to_number<double>() / 1e6};
  } catch (const std::exception &) {
    return std::nullopt;
  }
}

void remove_record(const Path &point_folder) { unlink((point_folder / RECORD_FILE).c_str()); }

}  // namespace gpuvp
