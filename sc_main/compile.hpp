// Compiles the programs of a run that are source files.
#pragma once

#include "platform/board/board.hpp"
#include "sc_main/commands.hpp"
#include "sc_main/temporary_folder.hpp"

extern "C" {
#include "sw/toolchain/compiler.h"
}

namespace gpuvp {

// Their ELF files go in the folder. Throws Error.
inline Software compile_sources(Software software, TemporaryFolder &folder, std::vector<const char *> flags) {
  flags.push_back(nullptr);
  for (size_t index = 0; index < software.programs.size(); index++) {
    std::string &path = software.programs[index].path;
    if (!compiler_is_source(path.c_str())) continue;
    const std::string elf = folder.file(std::to_string(index));
    if (compiler_build_program(path.c_str(), elf.c_str(), flags.data()) != 0) throw Error(path + " did not compile");
    path = elf;
  }
  return software;
}

}  // namespace gpuvp
