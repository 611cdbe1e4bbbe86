#include "models/sm/watchdog.h"

#include "models/sm/state.h"

// One repeat is not proof: a value still on its way may have been read before the last change.
enum { REPEATS_FOR_PROOF = 3 };

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * HASH_MULTIPLIER_64;
  return hash ^ hash >> 32;
}

static uint64_t hash_path(const struct path *path) {
  return mix(mix(mix(1, path->operation->pc), path->lanes), (uint64_t)path->call_depth << 8 | path->state);
}

static uint64_t hash_state(const struct warp *warp, const struct sm_commons *commons) {
  uint64_t hash = hash_path(&warp->paths.running);
  for (uint32_t i = 0; i < warp->paths.waiting_count; i++) hash = mix(hash, hash_path(&warp->paths.waiting[i]));
  for (unsigned row = ROW_RESERVATION; row < warp->kernel->rows_used; row++) {
    const uint64_t *values = integer_row(warp->registers, register_row_offset(&commons->register_file, row));
    for (unsigned lane = 0; lane < commons->gpu.warp_size; lane++) hash = mix(hash, values[lane]);
  }
  return hash;
}

void watchdog_observe(struct warp *warp, const struct sm_commons *commons) {
  struct watchdog *watchdog = &warp->watchdog;
  // An atomic may wait for its mutex for longer than the proof takes.
  if (watchdog->changes != commons->changes || (commons->holders && warp->unanswered_ordered)) {
    *watchdog = (struct watchdog){.changes = commons->changes};
    return;
  }
  if (watchdog->repeats == REPEATS_FOR_PROOF) return;
  uint64_t hash = hash_state(warp, commons);
  watchdog->yields++;
  if (hash == watchdog->kept_hash) {
    watchdog->repeats++;
  } else if (!(watchdog->yields & (watchdog->yields - 1))) {
    watchdog->kept_hash = hash;
    watchdog->repeats = 0;
  }
}

bool watchdog_says_stuck(const struct warp *warp, const struct sm_commons *commons) {
  return warp->watchdog.changes == commons->changes && warp->watchdog.repeats == REPEATS_FOR_PROOF;
}
