// Puts the software in place before the cores start, and serves its semihosting calls afterwards.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "platform/board/board.hpp"

extern "C" {
#include "models/driver/counters.h"
#include "models/semihosting/semihosting.h"
}

namespace gpuvp {

class Boot {
 public:
  // Loads the firmware and writes the boot block and the device tree. Throws Error.
  Boot(const Software &software, const Configuration &configuration, const sparse_memory &ram);

  uint64_t entry() const { return entry_; }
  uint64_t block_address() const { return block_address_; }
  uint64_t tree_address() const { return tree_address_; }
  semihosting *services() const { return semihosting_.get(); }
  // Of a program, or with the number of programs, of the driver as a whole.
  const driver_counters &counters(size_t program) const { return driver_counters_[program]; }
  // Serves SEMIHOSTING_TRACE.
  static int64_t trace(const driver_signals &signals, uint64_t cycle, const sparse_memory &ram, uint64_t argument);

  // Such as "idle+0x8", from the firmware's symbols or, if there is only one program, from that one's; or "".
  std::string name_code(uint64_t pc) const;

 private:
  void write_block(const Configuration &configuration, const sparse_memory &ram);
  void load_firmware(const sparse_memory &ram);

  Software software_;
  std::unique_ptr<semihosting, void (*)(semihosting *)> semihosting_;
  uint64_t entry_ = 0, block_address_ = 0, tree_address_ = 0;
  const driver_counters *driver_counters_ = nullptr;  // in RAM
};

}  // namespace gpuvp
