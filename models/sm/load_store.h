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
