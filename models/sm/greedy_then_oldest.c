// Stays with one warp until it stalls, then takes the oldest that is ready (Rogers, O'Connor and Aamodt, MICRO 2012).
#include "models/sm/scheduler.h"

static unsigned choose(const struct scheduler *scheduler, uint64_t candidates) {
  if ((candidates & ~scheduler->spinners) >> scheduler->latest & 1) return scheduler->latest;
  uint64_t oldest = UINT64_MAX;
  for (; candidates; candidates &= candidates - 1) {
    unsigned warp = (unsigned)__builtin_ctzll(candidates);
    uint64_t rank = scheduler->birth[warp] * SCHEDULER_MAX_WARPS + warp;
    oldest = rank < oldest ? rank : oldest;
  }
  return oldest % SCHEDULER_MAX_WARPS;
}

const struct warp_policy greedy_then_oldest = {"gto", choose};
