// The SystemC side of models/copy_engine.
#pragma once

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/copy_engine/copy_engine.h"
}

namespace gpuvp {

class CopyEngines : public sc_core::sc_module, private Agenda::Client {
 public:
  MessageTarget commands{"commands", receiver()};
  MessageInitiator ring{"ring", receiver()}, link{"link", receiver()};

  CopyEngines(const sc_core::sc_module_name &name, const GpuContext &context);
  ~CopyEngines() override { copy_engines_destroy(&model_); }

  // For a run that is cut short: records each copy that is under way.
  void close_records();

 private:
  MessageReceiver receiver() {
    return [this](message &received) {
      copy_engines_receive(&model_, &received);
      wake_at(received.cycle);
    };
  }
  uint64_t run(uint64_t start, uint64_t limit) override { return copy_engines_run(&model_, start, limit); }
  void start_timing(uint64_t /*cycle*/) override { model_.setup.mode = MODE_AT; }
  void close_record(const copy_engine &engine, uint64_t cycle) const;

  Recorder &recorder_;
  copy_engines model_{};
};

}  // namespace gpuvp
