// Text that has to wait for its place in a file. A little stays in memory; more goes to a nameless temporary file.
#pragma once

#include <string>

#include "sc_main/output_file.hpp"

namespace gpuvp {

class Spool {
 public:
  Spool() = default;
  Spool(const Spool &) = delete;
  Spool &operator=(const Spool &) = delete;
  ~Spool();

  void write(const std::string &text);
  // Throws Error if the temporary file could not be read back.
  void pour_into(OutputFile &file);

 private:
  void spill();

  int descriptor_ = -1;
  std::string recent_;  // what follows the temporary file's text
};

}  // namespace gpuvp
