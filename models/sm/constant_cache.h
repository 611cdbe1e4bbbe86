// The timing of constant loads: a small cache for each SM, a larger one behind it, and then the L2. Both hold tags
// only, and each launch empties them.
//
// A pass serves one address, to all the lanes that want it. A load from a literal address stands for an operand, and
// costs nothing while the first cache has it.
//
// Not modelled: the instructions that share the second cache on a V100, and a limit on misses under way.
#pragma once

#include "models/sm/state.h"

void constant_cache_init(struct constant_cache *cache, const struct sm_parameters *parameters);
void constant_cache_destroy(struct constant_cache *cache);
void constant_cache_empty(struct constant_cache *cache);

// Times a load that has already moved its bytes.
void constant_cache_time_load(struct sm *sm, struct warp *warp, const struct operation *operation, uint64_t frame,
                              const struct lane_offsets *access);
void constant_cache_answer(struct sm *sm, struct request *request);
