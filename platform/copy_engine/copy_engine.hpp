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

  CopyEngines(const sc_core::sc_module_name &name, const GpuContext &context)
      : sc_module(name), Client(context.agenda) {
    const copy_engine_setup setup{context.configuration.get<copy_engine_parameters>(copy_engine_parameter_table),
                                  context.shape,
                                  context.configuration.mode,
                                  &context.memory,
                                  commands.port(),
                                  ring.port(),
                                  link.port(),
                                  context.scope(*this)};
    copy_engines_init(&model_, &setup);
    context.recorder.counters.add(copy_engine_counter_table, &model_.counters);
  }
  ~CopyEngines() override { copy_engines_destroy(&model_); }

 private:
  MessageReceiver receiver() {
    return [this](message &received) {
      copy_engines_receive(&model_, &received);
      wake_at(received.cycle);
    };
  }
  uint64_t run(uint64_t start, uint64_t limit) override { return copy_engines_run(&model_, start, limit); }

  copy_engines model_{};
};

}  // namespace gpuvp
