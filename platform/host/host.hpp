// The host's cores, and the caches that time their accesses in `at`.
#pragma once

#include <memory>
#include <systemc>
#include <vector>

#include "platform/config/configuration.hpp"
#include "platform/hart/hart.hpp"

struct host_caches;

namespace gpuvp {

class Host : public sc_core::sc_module {
 public:
  Host(const sc_core::sc_module_name &name, uint32_t core_count, const Configuration &configuration,
       Recorder &recorder);

  const std::vector<std::unique_ptr<Hart>> &cores() const { return cores_; }

 private:
  std::unique_ptr<host_caches, void (*)(host_caches *)> caches_;
  std::vector<std::unique_ptr<Hart>> cores_;
};

}  // namespace gpuvp
