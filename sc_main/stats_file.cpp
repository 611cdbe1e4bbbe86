#include "sc_main/stats_file.hpp"

#include "sc_main/format.hpp"

namespace gpuvp {
namespace {

std::string counters_json(const CounterValues &counters, const char *separator) {
  return join(counters, separator,
              [](const auto &entry) { return '"' + entry.first + "\": " + std::to_string(entry.second); });
}

std::string size_json(const std::array<uint32_t, 3> &size) {
  return '[' + join(size, ", ", [](uint32_t length) { return std::to_string(length); }) + ']';
}

std::string program_json(const Program &program, const ProgramRecord &record) {
  const std::vector<std::string> arguments(program.arguments.begin() + 1, program.arguments.end());
  std::string text = "{\"name\": " + json_string(program.name());
  text += ", \"arguments\": [" + join(arguments, ", ", json_string) + ']';
  if (record.status) {
    text += ", \"status\": " + std::to_string(*record.status) + ", \"end_ns\": " + std::to_string(record.end_ns);
  }
  return text + ",\n     \"counters\": {" + counters_json(record.counters, ", ") + "}}";
}

}  // namespace

void StatsFile::begin(const Configuration &machine) {
  file_.write("{\n  \"format\": 1,\n");
  file_.write(machine.mode == MODE_AT ? "  \"mode\": \"at\",\n" : "  \"mode\": \"lt\",\n");
  file_.write("  \"config\": " + machine.to_json("  ") + ",\n");
  file_.write("  \"kernels\": [");
}

void StatsFile::add(const KernelRecord &kernel) {
  file_.write(has_kernels_ ? ",\n" : "\n");
  has_kernels_ = true;
  file_.write("    {\"name\": " + json_string(kernel.name) + ", \"program\": " + std::to_string(kernel.program));
  file_.write(", \"grid\": " + size_json(kernel.grid_size) + ", \"block\": " + size_json(kernel.block_size));
  file_.write(", \"registers\": " + std::to_string(kernel.registers));
  file_.write(", \"shared_bytes\": " + std::to_string(kernel.shared_bytes));
  file_.write(", \"start_ns\": " + std::to_string(kernel.start_ns));
  file_.write(", \"duration_ns\": " + std::to_string(kernel.duration_ns));
  file_.write(", \"cycles\": " + std::to_string(kernel.cycles));
  file_.write(kernel.completed ? ", \"completed\": true" : ", \"completed\": false");
  file_.write(",\n     \"counters\": {" + counters_json(kernel.counters, ", ") + "}}");
}

void StatsFile::add(const CopyRecord &copy) {
  copies_.write(has_copies_ ? ",\n" : "\n");
  has_copies_ = true;
  copies_.write("    {\"kind\": " + json_string(copy.kind) + ", \"bytes\": " + std::to_string(copy.bytes));
  copies_.write(", \"engine\": " + std::to_string(copy.engine));
  copies_.write(", \"start_ns\": " + std::to_string(copy.start_ns));
  copies_.write(", \"duration_ns\": " + std::to_string(copy.duration_ns));
  copies_.write(copy.completed ? ", \"completed\": true}" : ", \"completed\": false}");
}

void StatsFile::end(const char *ending, int status, const CounterValues &totals, const std::vector<Program> &programs,
                    const std::vector<ProgramRecord> &records) {
  file_.write(has_kernels_ ? "\n  ],\n" : "],\n");
  file_.write("  \"copies\": [");
  copies_.pour_into(file_);
  file_.write(has_copies_ ? "\n  ],\n" : "],\n");
  file_.write("  \"programs\": [");
  for (size_t index = 0; index < programs.size(); index++) {
    file_.write((index ? ",\n    " : "\n    ") + program_json(programs[index], records[index]));
  }
  file_.write(programs.empty() ? "],\n" : "\n  ],\n");
  file_.write("  \"counters\": {\n    " + counters_json(totals, ",\n    ") + "\n  },\n");
  file_.write("  \"ending\": " + json_string(ending) + ",\n  \"status\": " + std::to_string(status) + "\n}\n");
}

}  // namespace gpuvp
