#include "sc_main/sweep/task.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <boost/json/monotonic_resource.hpp>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include "platform/config/quantity.hpp"
#include "sc_main/shell_words.hpp"
#include "sc_main/sweep/json.hpp"
#include "sc_main/sweep/processes.hpp"

namespace gpuvp {
namespace {

// What an earlier run left goes, its record first. Anything else that a user has put beside work/ stays.
void clear_point(const Task &task) {
  if (!std::filesystem::exists(task.folder)) return;
  remove_record(task.folder);
  for (const Path &path : std::filesystem::directory_iterator(task.folder)) {
    const std::string name = path.filename();
    if (name == "work" || name == "stats.json" || name.rfind(".gpuvp-", 0) == 0) std::filesystem::remove_all(path);
  }
}

// Each copy is dated 1970, so that any write to it shows.
void copy_inputs(const Task &task) {
  for (const InputFile &input : task.inputs) {
    const Path copy = task.working_folder / input.copy;
    make_folders(copy.parent_path());
    std::error_code code;
    std::filesystem::copy_file(input.source, copy, std::filesystem::copy_options::skip_existing, code);
    errno = code.value();
    const timespec times[2]{};
    if (code || utimensat(AT_FDCWD, copy.c_str(), times, 0) != 0) fail_to("copy", input.source);
  }
}

void remove_unchanged_inputs(const Task &task) {
  for (const InputFile &input : task.inputs) {
    const Path copy = task.working_folder / input.copy;
    struct stat status{};
    if (stat(copy.c_str(), &status) == 0 && status.st_mtime == 0) unlink(copy.c_str());
  }
}

// The first thing that the simulator itself said, or "".
std::string first_complaint(const Task &task) {
  constexpr size_t LONGEST = 500;
  const std::string prefix = "gpuvp: ";
  std::ifstream errors(task.folder / "stderr.txt");
  for (std::string line; std::getline(errors, line);) {
    if (line.rfind(prefix, 0) == 0) return printable(line.substr(prefix.size(), LONGEST));
  }
  return "";
}

std::string time_text(uint64_t picoseconds) { return format_quantity(PARAMETER_PICOSECONDS, picoseconds); }

Outcome outcome_of(const Task &task, const ChildEnding &child, uint64_t &simulated_ns) {
  json::monotonic_resource memory;
  json::error_code code;
  const json::value stats = json::parse(read_if_present(task.folder / "stats.json").value_or(""), code, &memory);
  const bool ended_itself = !code && child.signal == 0 && stats.at("status") == child.status;
  if (!ended_itself && sweep_is_stopping()) return {};
  if (!ended_itself && child.timed_out) {
    return {PointStatus::timeout, "still running after " + time_text(task.limits.timeout_picoseconds), {}};
  }
  if (child.signal != 0) return {PointStatus::error, std::string("the simulator died: ") + strsignal(child.signal), {}};
  std::string exit_text = "exit status " + std::to_string(child.status);
  if (const std::string complaint = child.status ? first_complaint(task) : ""; !complaint.empty()) {
    exit_text += ": " + complaint;
  }
  if (!ended_itself) return {PointStatus::error, exit_text, {}};

  CounterValues counters = counters_of(stats.at("counters"));
  simulated_ns = counters.at("sim.time_ns");
  if (stats.at("ending") == "max_time") {
    return {PointStatus::max_time, "reached " + time_text(task.limits.max_time_picoseconds) + " of simulated time", {}};
  }
  if (stats.at("ending") == "deadlock") {
    return {PointStatus::deadlock,
            "nothing can make progress, at " + format_duration(static_cast<double>(simulated_ns)),
            {}};
  }
  if (child.status != 0) return {PointStatus::failed, exit_text, {}};
  return {PointStatus::ok, "", std::move(counters), program_counters_of(stats)};
}

}  // namespace

void describe_task(const Task &task) {
  std::string script = "cd " + quote_word(task.working_folder) + " &&\n";
  for (const InputFile &input : task.inputs)
    script += join_words({"cp", "-f", input.source, "./" + input.copy}) + " &&\n";
  replace_file(task.folder / "command.sh", script + join_words(task.command) + " </dev/null\n");
  if (!task.machine_json.empty()) replace_file(task.folder / "machine.json", task.machine_json);
}

Record run_task(const Task &task, RunSlots &slots, size_t turn) {
  Record record{{}, task.limits};
  bool has_had_turn = false;
  try {
    clear_point(task);
    make_folders(task.working_folder);
    describe_task(task);
    copy_inputs(task);
    const Descriptor out(task.folder / "stdout.txt", O_WRONLY | O_CREAT | O_TRUNC);
    const Descriptor err(task.folder / "stderr.txt", O_WRONLY | O_CREAT | O_TRUNC);
    has_had_turn = true;
    ChildEnding child;
    if (const RunSlots::Turn held(slots, turn); !sweep_is_stopping()) {
      const double start = steady_seconds();
      child = run_child({task.command, task.working_folder, out, err, task.limits.timeout_picoseconds});
      record.wall_seconds = steady_seconds() - start;
    }
    remove_unchanged_inputs(task);
    record.outcome = outcome_of(task, child, record.simulated_ns);
  } catch (const std::exception &error) {
    if (!has_had_turn) const RunSlots::Turn passed(slots, turn);
    record.outcome = {PointStatus::error, printable(error.what()), {}};
  }
  if (record.outcome.status != PointStatus::missing) write_record(task.folder, task.fingerprint, record);
  return record;
}

std::string serialize_task(const Task &task) {
  json::array inputs;
  for (const InputFile &input : task.inputs) inputs.push_back({{"source", input.source}, {"copy", input.copy}});
  return json::serialize(json::object{{"folder", task.folder.string()},
                                      {"working_folder", task.working_folder.string()},
                                      {"fingerprint", task.fingerprint},
                                      {"command", json::array(task.command.begin(), task.command.end())},
                                      {"machine", task.machine_json},
                                      {"inputs", inputs},
                                      {"max_time_ps", task.limits.max_time_picoseconds},
                                      {"timeout_ps", task.limits.timeout_picoseconds}});
}

Task parse_task(const std::string &line) {
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // paths and arguments are bytes
  const json::value members = json::parse(line, {}, options);
  std::vector<InputFile> inputs;
  for (const json::value &input : members.at("inputs").as_array()) {
    inputs.push_back({string_of(input.at("source")), string_of(input.at("copy"))});
  }
  return {string_of(members.at("folder")),
          string_of(members.at("working_folder")),
          string_of(members.at("fingerprint")),
          strings_of(members.at("command")),
          string_of(members.at("machine")),
          inputs,
          {members.at("max_time_ps").to_number<uint64_t>(), members.at("timeout_ps").to_number<uint64_t>()}};
}

}  // namespace gpuvp
