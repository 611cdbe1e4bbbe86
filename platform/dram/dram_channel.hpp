// One DRAM channel, as a base-protocol target that times accesses and holds no bytes.
//
// It is made for the crossbar, which joins the agenda before it, calls only nb_transport, and ends each response at
// once. It ends each request at once in return, and sends responses ahead of their time, with the delay annotated.
#pragma once

#include <tlm>

#include "platform/common/gpu_context.hpp"

extern "C" {
#include "models/dram/dram.h"
}

namespace gpuvp {

class DramChannel : public sc_core::sc_module, private Agenda::Client, private tlm::tlm_fw_transport_if<> {
 public:
  tlm::tlm_target_socket<> socket{"socket"};

  DramChannel(const sc_core::sc_module_name &name, const GpuContext &context, const dram_parameters &parameters)
      : sc_module(name), Client(context.agenda), clock_(parameters.clock_hertz) {
    socket.bind(static_cast<tlm::tlm_fw_transport_if<> &>(*this));
    const auto done = [](void *self, void *payload, uint64_t clock) {
      static_cast<DramChannel *>(self)->respond(*static_cast<tlm::tlm_generic_payload *>(payload), clock);
    };
    const trace_scope trace = context.recorder.scope(this->name(), parameters.clock_hertz);
    dram_channel_init(&model_, &parameters, {done, this}, &trace);
    context.recorder.counters.add(dram_counter_table, &model_.counters);
  }
  ~DramChannel() override { dram_channel_destroy(&model_); }

 private:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                     sc_core::sc_time &delay) override {
    if (phase != tlm::BEGIN_REQ) return tlm::TLM_COMPLETED;
    const uint64_t arrival = clock_.cycle_at(sc_core::sc_time_stamp() + delay);
    payload.acquire();
    dram_channel_accept(&model_, &payload, arrival, payload.get_address(), payload.get_data_length(),
                        payload.is_write());
    if (arrival < next_clock_) wake_at(cycle_before(next_clock_ = arrival));
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time & /*delay*/) override {
    payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload & /*payload*/, tlm::tlm_dmi & /*range*/) override { return false; }
  unsigned transport_dbg(tlm::tlm_generic_payload & /*payload*/) override { return 0; }

  void respond(tlm::tlm_generic_payload &payload, uint64_t clock) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = clock_.delay_until(clock);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    socket->nb_transport_bw(payload, phase, delay);
    payload.release();
  }

  // The last of the GPU's cycles that starts before a DRAM clock does.
  uint64_t cycle_before(uint64_t clock) const { return later(agenda().clock().cycle_at(clock_.time_of(clock)), 1) - 1; }

  uint64_t run(uint64_t /*start*/, uint64_t limit) override {
    next_clock_ = dram_channel_run(&model_, clock_.cycle_at(agenda().clock().time_of(limit)));
    return next_clock_ == NEVER ? NEVER : cycle_before(next_clock_);
  }

  Clock clock_;
  dram_channel model_{};
  uint64_t next_clock_ = NEVER;
};

}  // namespace gpuvp
