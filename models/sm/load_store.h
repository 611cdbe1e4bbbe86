// Memory instructions. Each lane's address lies in a window or in a page, and the lanes that share one are served
// together: translated, then performed. Lanes that cannot perform yet are parked with no side effect, and are replayed
// alone; the warp stays at the instruction until they all have.
#pragma once

#include "models/sm/state.h"

void load_store_execute(struct sm *sm, struct warp *warp);

// Tries some parked lanes again.
void load_store_replay(struct sm *sm, struct warp *warp, uint64_t lanes);
// The parked lane's page is not mapped.
void load_store_fault(struct sm *sm, struct warp *warp, unsigned lane);

// Where a byte of a lane's stack lies in global memory. A warp's stacks are interleaved in small pieces, so that its
// lanes' accesses to one variable coalesce.
static inline uint64_t stack_backing(const struct sm *sm, const struct warp *warp, uint64_t lane, uint64_t offset) {
  enum { PIECE_BYTES = 8 };
  uint64_t stacks =
      warp->block->order->stack_address + (uint64_t)warp->first_thread * warp->kernel->launch->stack_bytes;
  return stacks + (offset / PIECE_BYTES * sm->commons->gpu.warp_size + lane) * PIECE_BYTES + offset % PIECE_BYTES;
}
