// Says in a few lines where thousands of warps stand.
#pragma once

#include <string>
#include <vector>

extern "C" {
#include "models/sm/sm.h"
}

namespace gpuvp {

// A line for each kernel, and under it one for each PC and state, the most crowded first.
std::vector<std::string> summarise_warps(const std::vector<warp_report> &reports);

}  // namespace gpuvp
