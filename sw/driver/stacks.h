// Which part of a context's stack pool each launch gets. Kernels on one channel run one after another and use the same
// part. Those on different channels may run together, so they get parts of their own while memory allows, and
// otherwise wait for one another.
#pragma once

#include "sw/driver/state.h"

// Returns offsets into the pool, for one slot at least and `wanted_slots` at most; empty if memory is short. May sleep.
struct range driver_stacks_assign(struct gpuvp_context *context, struct channel *channel, uint64_t slot_bytes,
                                  uint64_t wanted_slots);
