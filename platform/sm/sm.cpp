#include "platform/sm/sm.hpp"

namespace gpuvp {

SmCommons::SmCommons(const GpuContext &context) : holders_(context), model_(nullptr, sm_commons_destroy) {
  const auto parameters = context.configuration.get<sm_parameters>(sm_parameter_table);
  model_.reset(
      sm_commons_create(&context.shape, &parameters, context.configuration.mode, &context.memory, best_vector_level()));
  sm_commons_use_mutexes(model_.get(), holders_.get());
}

Sm::Sm(const sc_core::sc_module_name &name, const GpuContext &context, SmCommons &commons, uint32_t index)
    : sc_module(name),
      Client(context.agenda),
      ring("ring", [this](message &received) { receive(received); }),
      control("control", [this](message &received) { receive(received); }),
      model_(nullptr, sm_destroy) {
  const trace_scope scope = context.scope(*this);
  model_.reset(sm_create(commons.get(), index, ring.port(), control.port(), &scope));
  context.recorder.counters.add(sm_counter_table, sm_counters(model_.get()));
  context.recorder.counters.add(sm_stall_counter_table, sm_stall_counters(model_.get()));
  context.recorder.counters.add(sm_arithmetic_counter_table, sm_arithmetic_counters(model_.get()));
}

void Sm::receive(message &received) {
  sm_receive(model_.get(), &received);
  wake_at(received.cycle);
}

std::vector<warp_report> Sm::warps() const {
  std::vector<warp_report> reports;
  const auto collect = [](void *context, const warp_report *report) {
    static_cast<std::vector<warp_report> *>(context)->push_back(*report);
  };
  sm_report_warps(model_.get(), collect, &reports);
  return reports;
}

}  // namespace gpuvp
