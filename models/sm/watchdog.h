// Notices a warp that goes round and round with no effect, so that a deadlock can be reported. It changes nothing.
//
// Each time a warp yields, the watchdog compares a hash of its whole state with one kept from earlier, in the manner
// of Brent's cycle search. It starts over whenever anything in the GPU changes memory, passes a barrier, ends or reads
// the clock. A loop that counts its own turns never repeats a state, and so is not noticed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct warp;
struct sm_commons;

struct watchdog {
  uint64_t changes;  // the GPU's count when the search began
  uint64_t kept_hash;
  uint64_t yields;
  uint32_t repeats;
};

void watchdog_observe(struct warp *warp, const struct sm_commons *commons);
bool watchdog_says_stuck(const struct warp *warp, const struct sm_commons *commons);
