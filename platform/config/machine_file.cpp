#include "platform/config/machine_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "platform/common/error.hpp"
#include "platform/config/text.hpp"

namespace gpuvp {
namespace {

constexpr size_t MAX_EXTENDS_CHAIN = 64;

struct BuiltInMachine {
  const char *name;
  const char *json;
};

constexpr BuiltInMachine BUILT_IN_MACHINES[] = {
#include "built_in_machines.inc"
};

struct MachineText {
  std::string name;
  std::string identity;  // the same however its path is spelled
  std::string json;
};

MachineText read_machine_file(const std::string &path) {
  std::string json = read_json_file(path, "machine");
  struct stat status{};
  stat(path.c_str(), &status);
  return {path, std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino), std::move(json)};
}

// A file's path counts from the folder of the file that names it.
MachineText find_machine(const std::string &name, const std::string &named_in) {
  for (const BuiltInMachine &machine : BUILT_IN_MACHINES) {
    if (lower_case(trim(name)) == machine.name) return {machine.name, machine.name, machine.json};
  }
  const std::string path = name.rfind('/', 0) == 0 ? name : named_in.substr(0, named_in.rfind('/') + 1) + name;
  if (name.empty() || (name.find_first_of("./") == std::string::npos && access(path.c_str(), F_OK) != 0)) {
    throw Error("there is no machine '" + name + "'; give a JSON file, or " + list_alternatives(built_in_machines()));
  }
  return read_machine_file(path);
}

MachineText find_base_machine(const Setting &extends, const std::vector<MachineText> &chain) {
  try {
    MachineText base = find_machine(extends.value, chain.back().name);
    std::string circle;
    for (const MachineText &machine : chain) {
      if (machine.identity == base.identity || !circle.empty()) circle += machine.name + " extends ";
    }
    if (!circle.empty()) throw Error("a machine cannot extend itself: " + circle + base.name);
    if (chain.size() == MAX_EXTENDS_CHAIN) {
      throw Error("at most " + std::to_string(MAX_EXTENDS_CHAIN) + " machines may extend one another");
    }
    return base;
  } catch (const Error &error) {
    throw Error(extends.place + ": " + error.what());
  }
}

}  // namespace

std::vector<std::string> built_in_machines() {
  std::vector<std::string> names;
  for (const BuiltInMachine &machine : BUILT_IN_MACHINES) names.emplace_back(machine.name);
  return names;
}

std::vector<Setting> read_machine(const std::string &name_or_file) {
  std::vector<Setting> settings;
  std::vector<MachineText> chain{find_machine(name_or_file, "")};
  for (size_t link = 0; link < chain.size(); link++) {
    std::vector<Setting> own;
    for (Setting &setting : read_settings(parse_json(chain[link].json, chain[link].name))) {
      if (setting.key == "extends") {
        chain.push_back(find_base_machine(setting, chain));
      } else if (setting.key != "format") {
        own.push_back(std::move(setting));
      } else if (setting.value != "1") {
        throw Error(setting.place + ": this gpuvp reads machines of format 1, not " + setting.value);
      }
    }
    settings.insert(settings.begin(), own.begin(), own.end());
  }
  return settings;
}

}  // namespace gpuvp
