#include "platform/host/host.hpp"

#include <string>

#include "platform/host_port/host_port.hpp"

extern "C" {
#include "models/host_caches/host_caches.h"
}

namespace gpuvp {

Host::Host(const sc_core::sc_module_name &name, uint32_t core_count, const Configuration &configuration,
           Recorder &recorder)
    : sc_module(name),
      clock_(configuration.get<hart_parameters>(hart_parameter_table).clock_hertz),
      caches_(nullptr, host_caches_destroy) {
  const auto core = configuration.get<hart_parameters>(hart_parameter_table);
  const auto caches = configuration.get<host_caches_parameters>(host_caches_parameter_table);
  caches_.reset(host_caches_create(&caches, core_count, core.clock_hertz));
  recorder.counters.add(host_caches_counter_table, &caches_->counters);
  for (uint32_t id = 0; id < core_count; id++) {
    const std::string core_name = "core" + std::to_string(id);
    cores_.push_back(
        std::make_unique<Hart>(core_name.c_str(), core, id, configuration.mode, &caches_->cores[id], recorder));
  }
}

void Host::share_l2(HostPort &port) {
  port_ = &port;
  caches_->uplink = {this, [](void *self, uint32_t core, uint64_t address, host_line_purpose purpose, uint64_t cycle) {
                       return static_cast<Host *>(self)->go_to_l2(core, address, purpose, cycle);
                     }};
}

uint64_t Host::go_to_l2(uint32_t core, uint64_t address, unsigned purpose, uint64_t cycle) {
  const sc_core::sc_time time = clock_.time_of(cycle);
  const sc_dt::uint64 deltas = sc_core::sc_delta_count();
  const sc_core::sc_time done = purpose == HOST_LINE_LOAD
                                    ? port_->read(core, address, HOST_LINE_BYTES, time)
                                    : port_->post(core, address, HOST_LINE_BYTES, purpose == HOST_LINE_WRITE_BACK,
                                                  caches_->parameters.l1d_mshrs, time);
  if (sc_core::sc_delta_count() != deltas) cores_[core]->rejoin();
  return later(cycle, clock_.cycle_at(done));
}

}  // namespace gpuvp
