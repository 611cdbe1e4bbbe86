// A GPU with no time and no SMs, as unhelpful as models/registers/gpu.h allows: it runs commands only while the
// driver sleeps or a test says so, its memory starts as rubbish, and its TLB forgets nothing unless told to.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/sw/driver/native_host.hpp"

extern "C" {
#include "models/common/sparse_memory.h"
#include "models/registers/gpu.h"
#include "models/registers/page_table.h"
}

namespace gpuvp::test {

class MockGpu : public NativeHost {
 public:
  static constexpr uint32_t kQueues = 5, kSms = 8;
  // A kernel writes to the two ends of its stack pool. Those with these entries do something else.
  static constexpr uint64_t kFaultingEntry = 0xbad, kEndlessEntry = 0x100b;

  struct Launch {
    gpu_launch_command command;
    std::string arguments, name;
  };

  MockGpu(uint64_t memory_bytes, driver_pages pages) : MockGpu(memory_bytes, driver_options{pages}) {}
  MockGpu(uint64_t memory_bytes, const driver_options &options, uint32_t queues = kQueues);
  // Stops the driver, and checks that it gave everything back.
  ~MockGpu() override;

  // Runs up to that many commands of each queue.
  void run(unsigned commands = ~0u);

  // The entry that maps an address for a queue, by a walk through GPU memory; 0 if there is none.
  uint64_t walk(uint32_t queue, uint64_t address) const;
  // A word as a running kernel would load it, through the TLB; nothing if that would fault.
  std::optional<uint32_t> load(uint32_t queue, uint64_t address);
  // What is wrong, such as a frame that is used twice or a stale translation. All commands must have run.
  std::string audit() const;

  gpuvp_driver *driver;
  driver_counters counters{};  // of every program
  std::vector<Launch> launches;
  std::function<void()> after_command;
  std::map<uint32_t, unsigned> commands_run;  // by opcode
  unsigned sleeps = 0, register_reads = 0, register_writes = 0;

 private:
  struct Queue {
    uint64_t ring = 0, root = 0;
    uint32_t ring_bytes = 0, address_space = 0, doorbell = 0, completed = 0, error = 0;
    bool hung = false, resetting = false, bound = false;
  };

  uint32_t read_register(uint32_t offset) override;
  void write_register(uint32_t offset, uint32_t value) override;
  void sleep_until(uint64_t deadline_ns) override;
  uint64_t time_ns() override { return now_ns_; }

  bool step(uint32_t index);
  gpu_error execute(uint32_t index, const std::vector<uint8_t> &bytes);
  gpu_error launch(uint32_t index, const std::vector<uint8_t> &bytes);
  bool access(uint32_t index, uint32_t space, uint64_t address, uint8_t *data, uint64_t bytes, bool write);
  uint64_t entry_at(uint64_t table, unsigned index) const;
  void list_frames(uint64_t table, unsigned level, std::vector<std::pair<uint64_t, uint64_t>> &frames) const;

  sparse_memory memory_{};
  uint64_t now_ns_ = 0;
  uint32_t interrupts_ = 0;
  std::vector<Queue> queues_;
  // By address space, then by page from the highest down, so that lower_bound finds the page that holds an address.
  std::map<uint32_t, std::map<uint64_t, uint64_t, std::greater<>>> tlb_;
};

}  // namespace gpuvp::test
