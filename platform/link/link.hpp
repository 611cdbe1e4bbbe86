// The SystemC side of models/link, and the GPU's whole face to the host's bus: it delays the host's accesses on their
// way to the command processor, and turns the GPU's DMA requests into blocking transactions.
//
// Nothing here waits for the link. A transaction is made when it is sent, with its time on the link as the delay.
#pragma once

#include <systemc>
#include <tlm>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

extern "C" {
#include "models/hub/requests.h"
#include "models/link/link.h"
}

namespace gpuvp {

class Link : public sc_core::sc_module,
             public tlm::tlm_fw_transport_if<>,
             public tlm::tlm_bw_transport_if<>,
             private Agenda::Client {
 public:
  enum Requester : uint16_t { COMMANDS, COPY_ENGINES, HOST_ACCESS };

  tlm::tlm_initiator_socket<> registers{"registers"};
  sc_core::sc_vector<MessageTarget> requesters{"requester"};
  // The Gpu's `dma` socket, whatever its width.
  sc_core::sc_port_b<tlm::tlm_fw_transport_if<>> *host = nullptr;

  Link(const sc_core::sc_module_name &name, const GpuContext &context);

  // Rounded down, so that nothing crosses in less.
  static uint64_t latency_cycles(const Configuration &configuration);
  bool is_idle() const { return !inbox_.head && !due_.head && !transporting_; }

 private:
  SC_HAS_PROCESS(Link);

  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                     sc_core::sc_time &delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload &payload, tlm::tlm_dmi &range) override;
  unsigned transport_dbg(tlm::tlm_generic_payload &payload) override { return registers->transport_dbg(payload); }
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload & /*payload*/, tlm::tlm_phase & /*phase*/,
                                     sc_core::sc_time & /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  uint64_t run(uint64_t start, uint64_t limit) override;
  void serve_dma();
  void transport(dma &request);

  struct link model_{};
  Clock picoseconds_{PICOSECONDS_PER_SECOND};
  message_queue inbox_{}, due_{};
  bool transporting_ = false;
  sc_core::sc_event dma_due_;
  tlm::tlm_generic_payload payload_;
};

}  // namespace gpuvp
