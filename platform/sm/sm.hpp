// The SystemC side of models/sm.
#pragma once

#include <memory>
#include <vector>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"
#include "platform/mutex/mutex_holders.hpp"

extern "C" {
#include "models/sm/sm.h"
}

namespace gpuvp {

// One for each Gpu. It must outlive the SMs.
class SmCommons {
 public:
  explicit SmCommons(const GpuContext &context);

  sm_commons *get() const { return model_.get(); }

 private:
  MutexHolders holders_;
  std::unique_ptr<sm_commons, void (*)(sm_commons *)> model_;
};

class Sm : public sc_core::sc_module, private Agenda::Client {
 public:
  MessageInitiator ring;
  MessageInitiator control;

  Sm(const sc_core::sc_module_name &name, const GpuContext &context, SmCommons &commons, uint32_t index);

  sm *model() const { return model_.get(); }
  std::vector<warp_report> warps() const;
  void count_waits() { sm_count_waits(model_.get(), agenda().clock().now()); }
  bool is_stuck() const { return sm_is_stuck(model_.get()); }

 private:
  uint64_t run(uint64_t start, uint64_t limit) override { return sm_run(model_.get(), start, limit); }
  void start_timing(uint64_t cycle) override {
    sm_start_timing(model_.get(), cycle);
    wake_at(cycle);
  }
  void receive(message &received);

  std::unique_ptr<sm, void (*)(sm *)> model_;
};

}  // namespace gpuvp
