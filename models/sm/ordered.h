// The SM's side of an ordered access: its operands out of the registers, and its results back into them.
#pragma once

#include "models/mutex/holder.h"
#include "models/sm/state.h"

// For the warp's current instruction, where this SM is itself the ordering point: in shared memory, and in lt.
void ordered_perform_now(struct sm *sm, struct warp *warp, uint8_t *memory, const struct lane_offsets *offsets);

// Sends the warp's current instruction to its ordering point, a request for each line of the page.
void ordered_send(struct sm *sm, struct warp *warp, uint64_t page, uint64_t entry, const struct lane_offsets *offsets);
// Gives the warp a request's values, ready at `cycle`, ahead of its answer. Fences and barriers still wait for that.
void ordered_deliver(struct sm *sm, struct request *request, uint64_t cycle);
void ordered_answer(struct sm *sm, struct request *request);

// Where ordered accesses to GPU memory take effect. A new scheme is a line in atomics_schemes.c, and a file for its
// `submit`.
struct atomics_scheme {
  const char *name;
  // Has a MESSAGE_PERFORM that leaves the L1 at `cycle` performed. Its reply must reach the SM's inbox.
  void (*submit)(struct sm *sm, struct message *message, uint64_t cycle);
  const struct mutex_protocol *protocol;  // NULL if it uses no mutexes
};

// NULL past the last.
const struct atomics_scheme *atomics_scheme_at(uint32_t index);

// Release with free().
struct mutex_holder *ordered_create_holder(struct sm *sm);
