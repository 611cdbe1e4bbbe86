// What is counted of a run as a whole.
#pragma once

#include "models/common/counter.h"

// clang-format off
#define SIMULATION_COUNTERS(X) \
  X(time_ns, "sim.time_ns", "ns", BOTH_MODES, "Simulated time from reset to the run's end") \
  X(fast_forward_ns, "sim.fast_forward_ns", "ns", AT_ONLY, \
    "Simulated time that --fast-forward passed in lt, which the other counters leave out")
// clang-format on
DECLARE_COUNTERS(simulation, SIMULATION_COUNTERS);
