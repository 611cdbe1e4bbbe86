// The host's cores, and the caches that time their accesses in `at`.
#pragma once

#include <memory>
#include <systemc>
#include <vector>

#include "platform/config/configuration.hpp"
#include "platform/hart/hart.hpp"

struct host_caches;

namespace gpuvp {

class HostPort;

class Host : public sc_core::sc_module {
 public:
  Host(const sc_core::sc_module_name &name, uint32_t core_count, const Configuration &configuration,
       Recorder &recorder);

  const std::vector<std::unique_ptr<Hart>> &cores() const { return cores_; }

  // From now on the L1s' misses go through the port, which must outlive the cores.
  void share_l2(HostPort &port);

 private:
  uint64_t go_to_l2(uint32_t core, uint64_t address, unsigned purpose, uint64_t cycle);

  Clock clock_;
  HostPort *port_ = nullptr;
  std::unique_ptr<host_caches, void (*)(host_caches *)> caches_;
  std::vector<std::unique_ptr<Hart>> cores_;
};

}  // namespace gpuvp
