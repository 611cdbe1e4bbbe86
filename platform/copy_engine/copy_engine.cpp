#include "platform/copy_engine/copy_engine.hpp"

extern "C" {
#include "models/dram/dram.h"
}

namespace gpuvp {

CopyEngines::CopyEngines(const sc_core::sc_module_name &name, const GpuContext &context)
    : sc_module(name), Client(context.agenda), recorder_(context.recorder) {
  const auto ended = [](void *self, const copy_engine *engine, uint64_t cycle) {
    static_cast<CopyEngines *>(self)->close_record(*engine, cycle);
  };
  const copy_engine_setup setup{context.configuration.get<copy_engine_parameters>(copy_engine_parameter_table),
                                context.shape,
                                context.configuration.mode,
                                &context.memory,
                                commands.port(),
                                ring.port(),
                                link.port(),
                                context.scope(*this),
                                {ended, this},
                                context.configuration.get<dram_parameters>(dram_parameter_table).channels};
  copy_engines_init(&model_, &setup);
  recorder_.counters.add(copy_engine_counter_table, &model_.counters);
}

void CopyEngines::close_record(const copy_engine &engine, uint64_t cycle) const {
  constexpr const char *KIND_NAMES[] = {"to_gpu", "to_host", "within_gpu", "fill"};
  const auto nanoseconds = [this](uint64_t at) {
    return cycles_to_picoseconds(at, model_.setup.gpu.clock_hertz) / NANOSECONDS;
  };
  CopyRecord record;
  record.kind = KIND_NAMES[engine.kind];
  record.engine = static_cast<uint32_t>(&engine - model_.engines);
  record.bytes = engine.finished_bytes - engine.resumed_bytes;
  record.start_ns = nanoseconds(engine.start_cycle);
  record.duration_ns = nanoseconds(cycle - engine.start_cycle);
  record.completed = engine.finished_bytes == engine.job->bytes;
  if (recorder_.on_copy) recorder_.on_copy(record);
}

void CopyEngines::close_records() {
  for (const copy_engine &engine : model_.engines) {
    if (engine.job) close_record(engine, later(agenda().clock().now(), engine.start_cycle));
  }
}

}  // namespace gpuvp
