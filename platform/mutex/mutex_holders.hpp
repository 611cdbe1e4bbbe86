// What the SMs' mutex holders share. Its counters exist under every scheme.
#pragma once

#include "platform/common/gpu_context.hpp"

extern "C" {
#include "models/mutex/holder.h"
#include "models/sm/parameters.h"
}

namespace gpuvp {

// Null under a scheme that uses no mutexes.
inline const mutex_protocol *mutex_protocol_of(const Configuration &configuration) {
  return atomics_scheme_protocol(configuration.get<sm_parameters>(sm_parameter_table).atomics_scheme);
}

class MutexHolders {
 public:
  explicit MutexHolders(const GpuContext &context) : protocol_(mutex_protocol_of(context.configuration)) {
    const auto parameters = context.configuration.get<mutex_parameters>(mutex_parameter_table);
    if (protocol_) mutex_holders_init(&model_, &context.shape, &parameters, protocol_);
    context.recorder.counters.add(mutex_counter_table, &model_.counters);
    context.recorder.counters.add(mutex_wait_counter_table, &model_.waits.counters);
  }
  MutexHolders(const MutexHolders &) = delete;
  MutexHolders &operator=(const MutexHolders &) = delete;
  ~MutexHolders() { mutex_holders_destroy(&model_); }

  // Null under a scheme that uses no mutexes.
  mutex_holders *get() { return protocol_ ? &model_ : nullptr; }

 private:
  const mutex_protocol *protocol_;
  mutex_holders model_{};
};

}  // namespace gpuvp
