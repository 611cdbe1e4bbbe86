// The GMMU, an endpoint of the rings.
#pragma once

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/gmmu/gmmu.h"
}

namespace gpuvp {

class Gmmu : public sc_core::sc_module, private Agenda::Client {
 public:
  MessageInitiator ring{"ring", [this](message &received) {
                          if (received.kind == MESSAGE_INVALIDATE && !received.is_reply) on_invalidate(received.cycle);
                          wake_at(gmmu_receive(&model_, &received));
                        }};
  // Told, ahead of its cycle, of each invalidation that the driver asks for.
  std::function<void(uint64_t cycle)> on_invalidate = [](uint64_t /*cycle*/) {};

  Gmmu(const sc_core::sc_module_name &name, const GpuContext &context) : sc_module(name), Client(context.agenda) {
    const auto parameters = context.configuration.get<gmmu_parameters>(gmmu_parameter_table);
    const gmmu_setup setup{&context.shape,  &parameters, context.configuration.mode,
                           &context.memory, ring.port(), context.scope(*this)};
    gmmu_init(&model_, &setup);
    context.recorder.counters.add(gmmu_counter_table, &model_.counters);
  }
  ~Gmmu() override { gmmu_destroy(&model_); }

 private:
  uint64_t run(uint64_t start, uint64_t limit) override { return gmmu_run(&model_, start, limit); }
  void start_timing(uint64_t /*cycle*/) override { model_.mode = MODE_AT; }

  gmmu model_{};
};

}  // namespace gpuvp
