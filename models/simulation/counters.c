#include "models/simulation/counters.h"

DEFINE_COUNTER_TABLE(simulation, SIMULATION_COUNTERS);
