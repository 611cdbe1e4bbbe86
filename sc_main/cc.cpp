// `gpuvp cc`: the compiler driver of sw/toolchain, which reads nvcc's flags itself.
#include "sc_main/commands.hpp"

extern "C" {
#include "sw/toolchain/compiler.h"
}

namespace gpuvp {

int cc_command(const Arguments &arguments) {
  std::vector<const char *> words;
  for (const std::string &argument : arguments) words.push_back(argument.c_str());
  return compiler_main(static_cast<int>(words.size()), words.data());
}

}  // namespace gpuvp
