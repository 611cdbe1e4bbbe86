// Weighted speedup: the sum, over programs that run together, of each one's IPC over its IPC when it runs alone.
// Alone means on the baseline's machine, with as many SMs as it has in company.
#pragma once

#include "sc_main/sweep/results.hpp"

namespace gpuvp {

// Nothing unless the point and each of its runs alone are ok.
std::optional<double> weighted_speedup(const SweepResults &results, const PointResult &point);

}  // namespace gpuvp
