// The rings, with a target socket for each endpoint. On the agenda they must follow all their endpoints.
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
  Rings(const sc_core::sc_module_name &name, const GpuContext &context, bool with_host = false)
      : sc_module(name), Client(context.agenda) {
    const auto parameters = context.configuration.get<ring_parameters>(ring_parameter_table);
    const trace_scope trace = context.scope(*this);
    rings_init(&model_, &context.shape, &parameters, context.configuration.mode, &trace);
    context.recorder.counters.add(ring_counter_table, &model_.counters);
    log_ = {trace, log_open(&trace, "messages"), &context.shape};
    const auto inject = [this](message &sent) {
      log_.note(sent);
      wake_at(rings_inject(&model_, &sent));
    };
    for (uint32_t endpoint = 0; endpoint < endpoint_count(&context.shape) + with_host; endpoint++) {
      sockets_.push_back(std::make_unique<MessageTarget>(("endpoint" + std::to_string(endpoint)).c_str(), inject));
      rings_connect(&model_, static_cast<uint16_t>(endpoint), sockets_.back()->port());
    }
  }
  ~Rings() override { rings_destroy(&model_); }

  MessageTarget &socket(uint16_t endpoint) { return *sockets_.at(endpoint); }

  // For the mutex nodes, under a scheme that has them. Call it once.
  MessageTarget &add_mutex_socket() {
    const auto deliver = [this](message &grant) {
      log_.note(grant);
      rings_deliver_grant(&model_, &grant);
    };
    sockets_.push_back(std::make_unique<MessageTarget>("mutex_nodes", deliver));
    rings_connect_mutex_nodes(&model_, sockets_.back()->port());
    return *sockets_.back();
  }
  rings &model() { return model_; }

 private:
  struct Log {
    trace_scope trace;
    log_channel channel;
    const gpu_parameters *shape;

    void note(const message &sent) const {
      if (channel) message_log(&trace, channel, shape, &sent);
    }
  };

  uint64_t run(uint64_t start, uint64_t limit) override { return rings_run(&model_, start, limit); }
  void start_timing(uint64_t /*cycle*/) override { model_.mode = MODE_AT; }

  rings model_{};
  Log log_{};
  std::vector<std::unique_ptr<MessageTarget>> sockets_;
};

}  // namespace gpuvp
