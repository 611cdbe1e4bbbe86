// Reads an entry of a study's "plot".
#pragma once

#include "platform/config/json_reader.hpp"
#include "sc_main/sweep/results.hpp"

namespace gpuvp {

// Throws Error, also for a counter that only `at` has if no point runs in that mode.
Plot read_plot(const JsonValue &entry, bool has_timed_points);

}  // namespace gpuvp
