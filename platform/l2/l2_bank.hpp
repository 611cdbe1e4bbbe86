// One bank of the L2, between the rings and the DRAM crossbar.
#pragma once

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/l2/l2.h"
}

namespace gpuvp {

class L2Bank : public sc_core::sc_module, private Agenda::Client {
 public:
  MessageInitiator ring{"ring", [this](message &request) {
                          l2_bank_receive(&model_, &request);
                          wake_at(request.cycle);
                        }};
  MessageInitiator dram{"dram", [this](message &reply) {
                          l2_bank_receive_from_dram(&model_, &reply);
                          wake_at(reply.cycle);
                        }};

  L2Bank(const sc_core::sc_module_name &name, const GpuContext &context, const l2_parameters &parameters,
         uint32_t index, cache_sharing *sharing)
      : sc_module(name), Client(context.agenda) {
    const l2_bank_setup setup{&context.shape, &parameters, index,       &context.memory,
                              sharing,        ring.port(), dram.port(), context.scope(*this)};
    l2_bank_init(&model_, &setup);
    context.recorder.counters.add(l2_counter_table, &model_.counters);
  }
  ~L2Bank() override { l2_bank_destroy(&model_); }

  void unbuffer(uint64_t cycle) { l2_bank_unbuffer(&model_, cycle); }

 private:
  uint64_t run(uint64_t start, uint64_t limit) override { return l2_bank_run(&model_, start, limit); }

  l2_bank model_{};
};

}  // namespace gpuvp
