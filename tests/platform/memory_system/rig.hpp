// The memory system between mock SMs and a mock hub.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/common/sparse_memory.hpp"
#include "platform/memory_system/memory_system.hpp"

namespace gpuvp::test {

// Sends a request each cycle while it has any and few enough are unanswered. Answers invalidations after a delay.
class MockEndpoint : public sc_core::sc_module, private Agenda::Client {
 public:
  struct Request : message {
    uint64_t sent_at;
    ordered_access access;
  };
  static constexpr uint64_t kDrainCycles = 20;

  MessageInitiator socket{"rings", [this](message &received) {
                            message_queue_push(&inbox_, &received);
                            wake_at(received.cycle);
                          }};
  uint32_t requests = 0, most_unanswered = 1;
  std::function<void(Request &)> make;  // the request's tag counts from 0
  std::function<void(const Request &)> on_reply;
  std::vector<uint64_t> invalidated_at;
  uint32_t answered = 0, late = 0;

  MockEndpoint(const sc_core::sc_module_name &name, Agenda &agenda, uint16_t endpoint)
      : sc_module(name), Client(agenda), endpoint_(endpoint) {}

  void start_at(uint64_t cycle) { wake_at(next_send_ = cycle); }

 private:
  uint64_t run(uint64_t start, uint64_t limit) override {
    for (;;) {
      const uint64_t arrival = message_queue_next_cycle(&inbox_);
      const uint64_t send = sent_ < requests && sent_ - answered < most_unanswered ? next_send_ : NEVER;
      if (earlier(arrival, send) >= limit) return earlier(arrival, send);
      if (arrival <= send) {
        late += arrival < start;
        take(*message_queue_pop(&inbox_), later(arrival, start));
      } else {
        send_next();
      }
    }
  }

  void take(message &received, uint64_t cycle) {
    next_send_ = later(next_send_, cycle);
    if (!received.is_reply) {
      invalidated_at.push_back(cycle);
      const message_port port = socket.port();
      message_reply(&port, &received, cycle + kDrainCycles);
      return;
    }
    answered++;
    if (on_reply) on_reply(static_cast<Request &>(received));
    spare_.push_back(&static_cast<Request &>(received));
  }

  void send_next() {
    if (spare_.empty()) spare_.push_back(&storage_.emplace_back());
    Request &request = *spare_.back();
    spare_.pop_back();
    static_cast<message &>(request) = {};
    request.source = endpoint_;
    request.tag = sent_++;
    request.cycle = request.sent_at = next_send_++;
    make(request);
    socket.send(request);
  }

  uint16_t endpoint_;
  uint32_t sent_ = 0;
  uint64_t next_send_ = 0;
  message_queue inbox_{};
  std::deque<Request> storage_;
  std::vector<Request *> spare_;
};

struct RigOptions {
  std::map<std::string, std::string> settings;
  uint64_t window_cycles = 0;  // 0 for the one that the mode calls for
  simulation_mode mode = MODE_AT;
  trace_sink *trace = nullptr;
  DramBinder own_dram = nullptr;
};

class Rig : public sc_core::sc_module {
 public:
  Configuration configuration;
  gpu_parameters shape;
  Agenda agenda;
  SparseMemory memory{shape.memory_bytes};
  Recorder recorder;
  std::deque<MockEndpoint> sms;
  MockEndpoint hub;

  Rig(const sc_core::sc_module_name &name, const RigOptions &options)
      : sc_module(name),
        configuration(configure(options)),
        shape(configuration.get<gpu_parameters>(gpu_parameter_table)),
        agenda("agenda", shape.clock_hertz, options.window_cycles ? options.window_cycles : usual_window()),
        hub("hub", agenda, hub_endpoint(&shape)) {
    recorder.trace = options.trace;
    for (uint32_t sm = 0; sm < shape.sms; sm++) sms.emplace_back(("sm" + std::to_string(sm)).c_str(), agenda, sm);
    system_ =
        std::make_unique<MemorySystem>(GpuContext{configuration, shape, agenda, memory, recorder}, options.own_dram);
    for (uint32_t sm = 0; sm < shape.sms; sm++) sms[sm].socket.bind(system_->sm_socket(sm));
    hub.socket.bind(system_->hub_socket());
  }

  void aim(message &request, message_kind kind, uint64_t address, uint8_t sectors) const {
    request.kind = kind;
    request.address = address;
    request.sectors = sectors;
    request.destination = bank_endpoint(&shape, bank_of_address(&shape, address));
  }
  CounterValues counters() const { return recorder.counters.totals(configuration.mode); }

 private:
  static Configuration configure(const RigOptions &options) {
    Configuration configuration;
    configuration.mode = options.mode;
    for (const auto &[key, value] : options.settings) configuration.set(key, value);
    return configuration;
  }
  uint64_t usual_window() const {
    return configuration.mode == MODE_AT ? MemorySystem::least_latency_cycles(configuration) : shape.quantum_cycles;
  }

  std::unique_ptr<MemorySystem> system_;
};

}  // namespace gpuvp::test
