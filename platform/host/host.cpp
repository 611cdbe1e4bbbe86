#include "platform/host/host.hpp"

#include <string>

extern "C" {
#include "models/host_caches/host_caches.h"
}

namespace gpuvp {

Host::Host(const sc_core::sc_module_name &name, uint32_t core_count, const Configuration &configuration,
           Recorder &recorder)
    : sc_module(name), caches_(nullptr, host_caches_destroy) {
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

}  // namespace gpuvp
