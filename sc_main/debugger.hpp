// `gpuvp run --gdb`: the port, and the files from which GDB takes symbols.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "platform/board/board.hpp"
#include "sc_main/temporary_folder.hpp"

extern "C" {
#include "models/gdb/gdb.h"
}

namespace gpuvp {

class Debugger {
 public:
  // Waits for GDB, and serves it until it starts the machine. The software is as the board loaded it, and the folder
  // must last as long as the run. Throws Error.
  Debugger(uint16_t port, Board &board, const Software &software, TemporaryFolder &folder);

  void stop_at_limit(const char *cause);
  void report_exit(int status);

 private:
  void add_file(const std::string &path);
  void add_device_code(TemporaryFolder &folder);

  std::vector<hart *> cores_;
  std::vector<sm *> sms_;
  std::deque<std::string> texts_;  // the files' paths and contents
  std::vector<gdb_file> files_;
  std::unique_ptr<gdb, void (*)(gdb *)> server_{nullptr, gdb_destroy};  // empty if a signal came before GDB did
};

}  // namespace gpuvp
