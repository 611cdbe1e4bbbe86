// The rings, with a target socket for each endpoint. They must be the agenda's last client.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/message/log.h"
#include "models/ring/ring.h"
}

namespace gpuvp {

class Rings : public sc_core::sc_module, private Agenda::Client {
 public:
  Rings(const sc_core::sc_module_name &name, const GpuContext &context) : sc_module(name), Client(context.agenda) {
    const auto parameters = context.configuration.get<ring_parameters>(ring_parameter_table);
    const trace_scope trace = context.scope(*this);
    rings_init(&model_, &context.shape, &parameters, context.configuration.mode, &trace);
    context.recorder.counters.add(ring_counter_table, &model_.counters);
    const auto inject = [this, trace, channel = log_open(&trace, "messages"), shape = &context.shape](message &sent) {
      if (channel) message_log(&trace, channel, shape, &sent);
      wake_at(rings_inject(&model_, &sent));
    };
    for (uint32_t endpoint = 0; endpoint < endpoint_count(&context.shape); endpoint++) {
      sockets_.push_back(std::make_unique<MessageTarget>(("endpoint" + std::to_string(endpoint)).c_str(), inject));
      rings_connect(&model_, static_cast<uint16_t>(endpoint), sockets_.back()->port());
    }
  }
  ~Rings() override { rings_destroy(&model_); }

  MessageTarget &socket(uint16_t endpoint) { return *sockets_.at(endpoint); }

 private:
  uint64_t run(uint64_t start, uint64_t limit) override { return rings_run(&model_, start, limit); }
  void start_timing(uint64_t /*cycle*/) override { model_.mode = MODE_AT; }

  rings model_{};
  std::vector<std::unique_ptr<MessageTarget>> sockets_;
};

}  // namespace gpuvp
