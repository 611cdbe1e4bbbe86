// The monitor's silence means something only if it speaks up when rules are broken.
#include <gtest/gtest.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "tests/platform/plug_in/protocol_monitor.hpp"

namespace gpuvp::test {
namespace {

struct RuleBreakers : sc_core::sc_module {
  explicit RuleBreakers(const sc_core::sc_module_name &name) : sc_module(name) {
    initiator.bind(monitor.in);
    monitor.out.bind(target);
    initiator.register_nb_transport_bw(this, &RuleBreakers::accept);
    target.register_nb_transport_fw(this, &RuleBreakers::accept);
  }
  tlm::tlm_sync_enum accept(tlm::tlm_generic_payload & /*payload*/, tlm::tlm_phase & /*phase*/,
                            sc_core::sc_time & /*delay*/) {
    return tlm::TLM_ACCEPTED;
  }

  tlm_utils::simple_initiator_socket<RuleBreakers> initiator{"initiator"};
  ProtocolMonitor<32> monitor{"monitor"};
  tlm_utils::passthrough_target_socket<RuleBreakers> target{"target"};
};

TEST(ProtocolMonitor, NamesWhoBreaksWhichRule) {
  RuleBreakers peers("peers");
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  tlm::tlm_generic_payload payloads[2];
  payloads[1].set_response_status(tlm::TLM_OK_RESPONSE);
  for (tlm::tlm_generic_payload &payload : payloads) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay(1, sc_core::SC_NS);
    peers.initiator->nb_transport_fw(payload, phase, delay);
  }
  for (tlm::tlm_generic_payload &payload : payloads) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    peers.target->nb_transport_bw(payload, phase, delay);
  }
  peers.monitor.check_rest();
  EXPECT_EQ(peers.monitor.by_initiator,
            (Violations{"there was no memory manager", "there was no data", "the streaming width was 0",
                        "the status was not reset", "BEGIN_REQ came before the last END_REQ"}));
  EXPECT_EQ(peers.monitor.by_target,
            (Violations{"a transaction went back in time", "the status was not set",
                        "BEGIN_RESP came before the last END_RESP", "a transaction never ended"}));
}

}  // namespace
}  // namespace gpuvp::test
