// The SystemC side of models/host_access.
#pragma once

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/host_access/host_access.h"
}

namespace gpuvp {

class HostAccess : public sc_core::sc_module, private Agenda::Client {
 public:
  MessageInitiator ring{"ring", receiver()}, link{"link", receiver()};

  HostAccess(const sc_core::sc_module_name &name, const GpuContext &context) : sc_module(name), Client(context.agenda) {
    const host_access_setup setup{context.configuration.get<host_access_parameters>(host_access_parameter_table),
                                  ring.port(), link.port(), context.scope(*this)};
    host_access_init(&model_, &setup);
    context.recorder.counters.add(host_access_counter_table, &model_.counters);
  }
  ~HostAccess() override { host_access_destroy(&model_); }

 private:
  MessageReceiver receiver() {
    return [this](message &received) {
      host_access_receive(&model_, &received);
      wake_at(received.cycle);
    };
  }
  uint64_t run(uint64_t start, uint64_t limit) override { return host_access_run(&model_, start, limit); }

  host_access model_{};
};

}  // namespace gpuvp
