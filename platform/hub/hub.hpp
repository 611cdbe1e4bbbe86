// The front end's one endpoint on the rings. It takes no time, and tells by a message's kind whom it is for.
#pragma once

#include "platform/common/message_socket.hpp"

namespace gpuvp {

class Hub : public sc_core::sc_module {
 public:
  MessageInitiator ring{"ring", [this](message &received) { recipient(received).send(received); }};
  MessageTarget commands{"commands", to_ring()};
  MessageTarget copy_engines{"copy_engines", to_ring()};
  MessageTarget host_access{"host_access", to_ring()};

  explicit Hub(const sc_core::sc_module_name &name) : sc_module(name) {}

 private:
  MessageReceiver to_ring() {
    return [this](message &sent) { ring.send(sent); };
  }
  MessageTarget &recipient(const message &received) {
    if (received.kind >= MESSAGE_INVALIDATE && received.kind <= MESSAGE_CANCEL_FAULT) return commands;
    return received.kind == MESSAGE_PERFORM ? host_access : copy_engines;
  }
};

}  // namespace gpuvp
