// What is counted of a run as a whole.
#pragma once

#include "models/common/counter.h"

#define SIMULATION_COUNTERS(X) X(time_ns, "sim.time_ns", "ns", BOTH_MODES, "Simulated time from reset to the run's end")
DECLARE_COUNTERS(simulation, SIMULATION_COUNTERS);
