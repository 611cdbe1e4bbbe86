#include "platform/common/message_socket.hpp"

namespace gpuvp {

namespace {

tlm::tlm_phase phase_of(const message &sent) { return sent.is_reply ? tlm::BEGIN_RESP : tlm::BEGIN_REQ; }

template <class Socket>
message_port port_of(Socket *socket) {
  return {[](void *context, message *sent) { static_cast<Socket *>(context)->send(*sent); }, socket};
}

}  // namespace

MessageInitiator::MessageInitiator(const char *name, MessageReceiver receiver)
    : tlm_initiator_socket(name), receiver_(std::move(receiver)) {
  bind(static_cast<tlm::tlm_bw_transport_if<MessageProtocol> &>(*this));
}

void MessageInitiator::send(message &sent) {
  tlm::tlm_phase phase = phase_of(sent);
  sc_core::sc_time delay;
  (*this)->nb_transport_fw(sent, phase, delay);
}

message_port MessageInitiator::port() { return port_of(this); }

tlm::tlm_sync_enum MessageInitiator::nb_transport_bw(message &received, tlm::tlm_phase & /*phase*/,
                                                     sc_core::sc_time & /*delay*/) {
  receiver_(received);
  return tlm::TLM_COMPLETED;
}

MessageTarget::MessageTarget(const char *name, MessageReceiver receiver)
    : tlm_target_socket(name), receiver_(std::move(receiver)) {
  bind(static_cast<tlm::tlm_fw_transport_if<MessageProtocol> &>(*this));
}

void MessageTarget::send(message &sent) {
  tlm::tlm_phase phase = phase_of(sent);
  sc_core::sc_time delay;
  (*this)->nb_transport_bw(sent, phase, delay);
}

message_port MessageTarget::port() { return port_of(this); }

tlm::tlm_sync_enum MessageTarget::nb_transport_fw(message &received, tlm::tlm_phase & /*phase*/,
                                                  sc_core::sc_time & /*delay*/) {
  receiver_(received);
  return tlm::TLM_COMPLETED;
}

}  // namespace gpuvp
