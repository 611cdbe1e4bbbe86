// The SystemC side of models/dispatcher. It also makes the record of each kernel.
#pragma once

#include <map>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/dispatcher/dispatcher.h"
}

namespace gpuvp {

class Dispatcher : public sc_core::sc_module, private Agenda::Client {
 public:
  MessageTarget commands{"commands", receiver()};
  sc_core::sc_vector<MessageTarget> sms{"sm"};

  // The context's recorder must hold the counters of this GPU alone.
  Dispatcher(const sc_core::sc_module_name &name, const GpuContext &context);
  ~Dispatcher() override { dispatcher_destroy(&model_); }

  // Whether a kernel is running, and nothing will happen here until one of its blocks ends.
  bool awaits_blocks() const { return dispatcher_awaits_blocks(&model_); }
  void close_records();

 private:
  struct RunningKernel {
    const launch *details;
    uint64_t start_cycle;
    CounterSet::Snapshot counters_at_start;
  };

  struct ProgramActivity {
    uint32_t running_kernels = 0;
    uint64_t counted_cycle = 0;
  };

  MessageReceiver receiver() {
    return [this](message &received) { receive(received); };
  }
  uint64_t run(uint64_t start, uint64_t limit) override { return dispatcher_run(&model_, start, limit); }
  void start_timing(uint64_t /*cycle*/) override { model_.setup.mode = MODE_AT; }
  void receive(message &received);
  void send(message &sent);
  void lend_sm(uint32_t sm, uint16_t program);
  void count_program_cycles(uint16_t program, uint64_t cycle);
  void open_record(const launch &details, uint64_t cycle);
  void close_record(uint64_t serial, uint64_t cycle, bool completed);

  Recorder &recorder_;
  dispatcher model_{};
  std::map<uint64_t, RunningKernel> running_;  // by serial
  std::map<uint16_t, ProgramActivity> programs_;
  std::vector<size_t> ledger_units_;  // of the SMs, from the first block on
};

}  // namespace gpuvp
