// A block's life on an SM: its start, its barrier, its threads' ends, and its answer to the dispatcher.
#pragma once

#include "models/sm/state.h"

// The dispatcher has checked that it fits.
void block_admit(struct sm *sm, struct message *message);
// In lt this waits for the block's first turn, so that a run of short blocks keeps reusing the same registers.
void block_start_warps(struct sm *sm, struct block *block);

// Both take the warp's running path, and leave the warp on its next, at the barrier, or ended.
void block_arrive_at_barrier(struct sm *sm, struct warp *warp);
void block_end_lanes(struct sm *sm, struct warp *warp, uint64_t lanes);

// Ends the whole block. Only its first fault is kept.
void block_fault(struct sm *sm, struct warp *warp, unsigned lane, enum fault_cause cause, uint64_t pc,
                 uint64_t address);
void block_abort(struct sm *sm, struct block *block);

// Answers the dispatcher if the block has no warp and no request left.
void block_finish_if_drained(struct sm *sm, struct block *block);

// Counts the cycles up to `cycle` for the blocks and warps that are resident.
void count_residence(struct sm *sm, uint64_t cycle);

static inline struct warp *block_warp(const struct sm *sm, const struct block *block, uint32_t number) {
  return &sm->warps[block->warp_slots[number]];
}
