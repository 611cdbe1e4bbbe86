// Where the host's cores join the rings, on a machine whose L2 they share. It only times their accesses: the bytes stay
// in the host's RAM, whose lines lie above the GPU's own in the L2 and in DRAM.
#pragma once

#include <deque>
#include <vector>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"

namespace gpuvp {

class HostPort : public sc_core::sc_module {
 public:
  MessageInitiator ring{"ring", [this](message &reply) { take_reply(reply); }};

  HostPort(const sc_core::sc_module_name &name, const GpuContext &context, uint32_t cores);

  // Each is called from a core's thread, at a time that may be ahead of SystemC's. They may wait, and return the time
  // at which the core can go on. A read takes until its line has come; a posted access only until one of `slots` is
  // free.
  sc_core::sc_time read(uint32_t core, uint64_t address, uint32_t bytes, const sc_core::sc_time &time);
  sc_core::sc_time post(uint32_t core, uint64_t address, uint32_t bytes, bool writes, uint32_t slots,
                        const sc_core::sc_time &time);

 private:
  struct Core {
    sc_core::sc_event answered;
    bool awaits_read = false;
    uint32_t posted = 0;
    uint64_t answer_cycle = 0;  // of what it last waited for
  };

  message &send(uint32_t core, uint64_t address, uint32_t bytes, bool writes, uint64_t cycle);
  void take_reply(message &reply);

  const GpuContext context_;
  std::deque<Core> cores_;
  std::deque<message> messages_;
  std::vector<message *> free_messages_;
};

}  // namespace gpuvp
