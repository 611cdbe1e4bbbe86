// The system bus: routes each transaction by address, and adds a fixed latency. Targets see offsets from their base.
// DMI and debug transport pass through. It has no arbitration, so transactions never wait for one another.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <systemc>
#include <tlm>
#include <vector>

#include "platform/common/clock.hpp"
#include "platform/common/recorder.hpp"

namespace gpuvp {

class Bus : public sc_core::sc_module {
 public:
  struct Range {
    uint64_t base, bytes;
    bool passes_dmi = true;
  };

  sc_core::sc_vector<tlm_utils::simple_target_socket_tagged<Bus>> from_initiators;
  // One for each range, in order.
  sc_core::sc_vector<tlm_utils::simple_initiator_socket_tagged<Bus>> to_targets;

  // The ranges must not overlap.
  Bus(const sc_core::sc_module_name &name, size_t initiators, std::vector<Range> ranges, const Clock &clock,
      uint64_t latency_cycles, const Recorder &recorder);

 private:
  // The index of the range that holds an address, or the count of ranges.
  size_t route(uint64_t address) const;
  uint64_t to_bus_address(size_t target, uint64_t offset) const;
  void trace(int initiator, const tlm::tlm_generic_payload &payload, const sc_core::sc_time &delay);

  void transport(int initiator, tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
  unsigned transport_debug(int initiator, tlm::tlm_generic_payload &payload);
  bool get_direct_memory(int initiator, tlm::tlm_generic_payload &payload, tlm::tlm_dmi &grant);
  void invalidate_direct_memory(int target, sc_dt::uint64 first, sc_dt::uint64 last);

  std::vector<Range> ranges_;
  Clock clock_;
  sc_core::sc_time latency_;
  uint64_t transactions_ = 0;
  trace_scope scope_;
  log_channel log_channel_ = 0;
  struct {
    trace_signal transactions, initiator, command, address, bytes;
  } signals_;
};

}  // namespace gpuvp
