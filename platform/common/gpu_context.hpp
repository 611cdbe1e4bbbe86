// What each of the GPU's modules is built from.
#pragma once

#include "platform/common/agenda.hpp"
#include "platform/common/recorder.hpp"
#include "platform/config/configuration.hpp"

extern "C" {
#include "models/common/sparse_memory.h"
#include "models/gpu/shape.h"
}

namespace gpuvp {

struct GpuContext {
  const Configuration &configuration;
  const gpu_parameters &shape;
  Agenda &agenda;
  sparse_memory &memory;  // the Gpu holds the bytes; the L2 and DRAM only time the accesses
  Recorder &recorder;

  trace_scope scope(const sc_core::sc_module &module) const { return recorder.scope(module.name(), shape.clock_hertz); }
};

}  // namespace gpuvp
