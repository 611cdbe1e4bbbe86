// What the points run from: copies of the simulator and its firmware, and the compiled programs. So a rebuild or an
// edit during a sweep changes none of its points, and a cluster's nodes find all of it in the sweep's folder.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "sc_main/sweep/study.hpp"

namespace gpuvp {

struct BuiltProgram {
  std::string elf;  // from the sweep's folder
  std::string digest;
  std::string failure;  // empty if it was built
};

class Snapshot {
 public:
  // Compiles each program once. Only the ELF shows every change to a header, a library or the compiler, so no earlier
  // one is trusted.
  Snapshot(const Study &study, const Path &sweep_folder, size_t jobs);

  const Path &simulator() const { return simulator_; }
  const std::string &simulator_digest() const { return simulator_digest_; }
  const BuiltProgram &program(const std::string &path, const Arguments &flags) const {
    return programs_.at({path, flags});
  }

 private:
  Path simulator_;
  std::string simulator_digest_;
  std::map<std::pair<std::string, Arguments>, BuiltProgram> programs_;
};

}  // namespace gpuvp
