// The run of one point. It is the same here and on a cluster's node.
#pragma once

#include <string>
#include <vector>

#include "sc_main/commands.hpp"
#include "sc_main/sweep/record.hpp"
#include "sc_main/sweep/run_slots.hpp"

namespace gpuvp {

struct InputFile {
  std::string source;  // absolute
  std::string copy;    // from the working folder
};

struct Task {
  Path folder, working_folder;  // absolute
  std::string fingerprint;
  Arguments command;
  std::string machine_json;  // if the command names machine.json
  std::vector<InputFile> inputs;
  Limits limits;
};

// Writes the point's command.sh and machine.json.
void describe_task(const Task &task);

// Runs it and writes its record. A run that the sweep's stop cuts short has no record, and is `missing`.
Record run_task(const Task &task, RunSlots &slots, size_t turn);

// As one line, and back.
std::string serialize_task(const Task &task);
Task parse_task(const std::string &line);

}  // namespace gpuvp
