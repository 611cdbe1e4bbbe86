// The real holders, nodes and rings, between mock SMs and mock banks. It watches for two holders of one mutex.
#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "tests/models/mocks.hpp"

extern "C" {
#include "models/mutex/holder.h"
#include "models/mutex/nodes.h"
#include "models/sm/parameters.h"
}

namespace mutex_test {

using namespace gpuvp::test;

inline const mutex_protocol *protocol_named(const std::string &name) {
  uint32_t index = 0;
  while (atomics_scheme_name(index) != name) index++;
  return atomics_scheme_protocol(index);
}

struct Machine {
  explicit Machine(const std::string &scheme, uint32_t columns = 4, uint32_t rows = 4)
      : protocol(protocol_named(scheme)) {
    gpu.sms = columns * rows;
    gpu.banks = 1;
    ring.columns = columns;
    ring.rows = rows;
  }

  const mutex_protocol *protocol;
  gpu_parameters gpu = defaults<gpu_parameters>(gpu_parameter_table);
  ring_parameters ring = defaults<ring_parameters>(ring_parameter_table);
  mutex_parameters mutex = defaults<mutex_parameters>(mutex_parameter_table);
};

// One lane's access to a 32-bit word.
struct Request {
  message sent;
  ordered_access access;
  uint64_t delivered_cycle, answered_cycle;

  uint64_t value() const { return access.value[0]; }
};

class Rig {
 public:
  static constexpr uint32_t kLines = 256;

  const Machine machine;
  rings ring{};
  mutex_nodes nodes{};
  mutex_holders all{};
  std::deque<Request> requests;
  uint64_t now = 0, overlapping_grants = 0;
  std::function<uint64_t()> bank_cycles = [] { return 1; };
  std::function<void(Request &)> on_answer = [](Request & /*request*/) {};

  explicit Rig(const Machine &chosen)
      : machine(chosen), holders_(chosen.gpu.sms), released_cycles_(chosen.mutex.mutexes) {
    const trace_scope no_trace{};
    rings_init(&ring, &machine.gpu, &machine.ring, MODE_AT, &no_trace);
    for (uint32_t each = 0; each < endpoint_count(&machine.gpu); each++) rings_connect(&ring, each, port<&Rig::keep>());
    rings_connect_mutex_nodes(&ring, port<&Rig::pass_to_nodes>());
    const mutex_nodes_setup setup{machine.mutex, machine.protocol, &ring, port<&Rig::pass_grant>(), no_trace};
    mutex_nodes_init(&nodes, &setup);
    mutex_holders_init(&all, &machine.gpu, &machine.mutex, machine.protocol);
    for (uint32_t sm = 0; sm < machine.gpu.sms; sm++) {
      const mutex_holder_setup holder{
          &all, sm_endpoint(sm), port<&Rig::inject>(), port<&Rig::note_results>(), port<&Rig::keep>(), no_trace};
      mutex_holder_init(&holders_[sm], &holder);
    }
  }
  Rig(const Rig &) = delete;
  Rig &operator=(const Rig &) = delete;
  ~Rig() {
    mutex_holders_destroy(&all);
    mutex_nodes_destroy(&nodes);
    rings_destroy(&ring);
  }

  uint32_t &word(uint32_t line, uint32_t index = 0) { return memory_.at(line * LINE_BYTES / 4 + index); }

  Request &submit(uint64_t cycle, uint32_t sm, uint32_t line, ordered_operation operation = ORDERED_ADD,
                  uint32_t operand = 1, uint32_t index = 0) {
    Request &request = requests.emplace_back();
    request.access.operation = operation;
    request.access.bytes = 4;
    request.access.returns_values = true;
    request.access.offset[0] = 4 * index;
    request.access.operand[0] = operand;
    request.sent.cycle = cycle;
    request.sent.address = uint64_t{line} * LINE_BYTES;
    request.sent.source = sm_endpoint(sm);
    request.sent.destination = endpoint_of_address(&machine.gpu, request.sent.address);
    request.sent.kind = MESSAGE_PERFORM;
    request.sent.ordered = {&request.access, 1};
    message_queue_push(&unsubmitted_, &request.sent);
    return request;
  }

  // Until all is done, or up to `end`. The window is the longest allowed, unless one is given.
  void run(uint64_t end = NEVER, uint64_t window = NEVER) {
    window = earlier(window, machine.ring.latency_cycles);
    for (uint64_t start = 0; (start = later(now, next_cycle())) < end;) {
      now = earlier(start + window, end);
      while (next_endpoint_cycle() < now) serve_endpoint();
      if (ring_cycle_ < now) ring_cycle_ = rings_run(&ring, start, now);
      if (nodes_cycle_ < now) nodes_cycle_ = mutex_nodes_run(&nodes, start, now);
    }
  }

 private:
  template <void (Rig::*receive)(message *)>
  message_port port() {
    return {[](void *self, message *sent) { (static_cast<Rig *>(self)->*receive)(sent); }, this};
  }

  void keep(message *sent) { message_queue_push(&arrivals_, sent); }
  void inject(message *sent) { ring_cycle_ = earlier(ring_cycle_, rings_inject(&ring, sent)); }
  void note_results(message *sent) { reinterpret_cast<Request *>(sent)->delivered_cycle = sent->cycle; }

  void pass_to_nodes(message *sent) {
    if (sent->kind == MESSAGE_RELEASE) released_cycles_[sent->mutex.number] = sent->cycle;
    mutex_nodes_receive(&nodes, sent);
    nodes_cycle_ = earlier(nodes_cycle_, sent->cycle);
  }

  void pass_grant(message *grant) {
    overlapping_grants += released_cycles_[grant->mutex.number] > grant->cycle;
    released_cycles_[grant->mutex.number] = NEVER;
    rings_deliver_grant(&ring, grant);
  }

  uint64_t next_endpoint_cycle() const {
    return earlier(message_queue_next_cycle(&arrivals_), message_queue_next_cycle(&unsubmitted_));
  }
  uint64_t next_cycle() const { return earlier(next_endpoint_cycle(), earlier(ring_cycle_, nodes_cycle_)); }

  void serve_endpoint() {
    if (message_queue_next_cycle(&unsubmitted_) < message_queue_next_cycle(&arrivals_)) {
      message *request = message_queue_pop(&unsubmitted_);
      mutex_holder_submit(&holders_[request->source], request, request->cycle, request->cycle);
      return;
    }
    message *arrival = message_queue_pop(&arrivals_);
    if (!arrival->is_reply) {
      serve_at_bank(arrival);
    } else if (arrival->kind != MESSAGE_PERFORM) {
      mutex_holder_receive(&holders_[arrival->destination], arrival);
    } else {
      reinterpret_cast<Request *>(arrival)->answered_cycle = arrival->cycle;
      on_answer(*reinterpret_cast<Request *>(arrival));
    }
  }

  void serve_at_bank(message *request) {
    request->failed = request->address / LINE_BYTES >= kLines;
    if (!request->failed) {
      auto *line = reinterpret_cast<uint8_t *>(&word(request->address / LINE_BYTES));
      if (request->kind == MESSAGE_PERFORM) {
        ordered_access_perform(request->ordered.access, request->ordered.lanes, line);
      } else {
        line_transfer_perform(request->line, request->kind == MESSAGE_WRITE_BACK, line);
      }
    }
    inject(answered(request, request->cycle + bank_cycles()));
  }

  std::vector<mutex_holder> holders_;
  std::vector<uint32_t> memory_ = std::vector<uint32_t>(kLines * LINE_BYTES / 4);
  std::vector<uint64_t> released_cycles_;  // by mutex; NEVER while it is held
  message_queue unsubmitted_{}, arrivals_{};
  uint64_t ring_cycle_ = NEVER, nodes_cycle_ = NEVER;
};

}  // namespace mutex_test
