// Takes the first ready warp after the one that issued last.
#include "models/sm/scheduler.h"

static unsigned choose(const struct scheduler *scheduler, uint64_t candidates) {
  uint64_t after = candidates & (UINT64_MAX << scheduler->latest << 1);
  return (unsigned)__builtin_ctzll(after ? after : candidates);
}

const struct warp_policy loose_round_robin = {"lrr", choose};
