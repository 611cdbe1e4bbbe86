// Utility-based cache partitioning, after Moinuddin Qureshi and Yale Patt (MICRO 2006), alone and under TAP.
#pragma once

#include "models/cache/sharing.h"

#define UCP_MAX_WAYS 64u

// What an application's shadow tags saw: its hits at each position of an LRU stack, the most recent first.
struct utility {
  uint64_t hits[UCP_MAX_WAYS];
};

// The lookahead algorithm. The GPU's hits count for 1 / `gpu_ratio`, and an unfriendly GPU gets only the least share,
// which is one way if there are enough.
void ucp_divide_ways(const struct utility *utilities, uint32_t applications, uint32_t ways, uint32_t gpu_ratio,
                     bool gpu_is_friendly, uint32_t *quotas);
