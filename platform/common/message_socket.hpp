// The TLM-2.0 sockets between the GPU's modules. Their payload is a `message`, and their protocol has two phases:
// either side hands a message over with one non-blocking call that completes at once, BEGIN_REQ for a request and
// BEGIN_RESP for a reply. The timing annotation is the message's own `cycle`, which stays exact under a coarse time
// resolution; the delay argument is zero. The rings and the dispatcher are targets, and the rest initiators.
#pragma once

#include <functional>
#include <systemc>
#include <tlm>
#include <utility>

extern "C" {
#include "models/message/message.h"
}

namespace gpuvp {

struct MessageProtocol {
  using tlm_payload_type = message;
  using tlm_phase_type = tlm::tlm_phase;
};

using MessageReceiver = std::function<void(message &)>;

class MessageInitiator : public tlm::tlm_initiator_socket<32, MessageProtocol>,
                         private tlm::tlm_bw_transport_if<MessageProtocol> {
 public:
  MessageInitiator(const char *name, MessageReceiver receiver);
  void send(message &sent);
  // For a C model to send through.
  message_port port();

 private:
  tlm::tlm_sync_enum nb_transport_bw(message &received, tlm::tlm_phase &phase, sc_core::sc_time &delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  MessageReceiver receiver_;
};

class MessageTarget : public tlm::tlm_target_socket<32, MessageProtocol>,
                      private tlm::tlm_fw_transport_if<MessageProtocol> {
 public:
  MessageTarget(const char *name, MessageReceiver receiver);
  void send(message &sent);
  message_port port();

 private:
  tlm::tlm_sync_enum nb_transport_fw(message &received, tlm::tlm_phase &phase, sc_core::sc_time &delay) override;
  void b_transport(message &received, sc_core::sc_time & /*delay*/) override { receiver_(received); }
  bool get_direct_mem_ptr(message & /*received*/, tlm::tlm_dmi & /*range*/) override { return false; }
  unsigned transport_dbg(message & /*received*/) override { return 0; }

  MessageReceiver receiver_;
};

}  // namespace gpuvp
