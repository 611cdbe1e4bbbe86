// The host's RAM: sparse, with DMI and debug transport. A transaction of any length takes one fixed latency.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <systemc>
#include <tlm>

#include "platform/common/sparse_memory.hpp"

namespace gpuvp {

class Ram : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Ram> socket{"socket"};

  Ram(const sc_core::sc_module_name &name, uint64_t bytes, const sc_core::sc_time &latency);

  const sparse_memory &memory() const { return memory_; }
  void set_latency(const sc_core::sc_time &latency) { latency_ = latency; }

 private:
  void transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
  unsigned transport_debug(tlm::tlm_generic_payload &payload);
  bool get_direct_memory(tlm::tlm_generic_payload &payload, tlm::tlm_dmi &grant);
  tlm::tlm_response_status serve(tlm::tlm_generic_payload &payload);
  void copy(tlm::tlm_generic_payload &payload, uint64_t first, uint64_t bytes);

  SparseMemory memory_;
  sc_core::sc_time latency_;
};

}  // namespace gpuvp
