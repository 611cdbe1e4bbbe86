// Votes and shuffles: the instructions in which lanes of a warp meet. models/registers/kernel_abi.h says what they do.
//
// Lanes whose mask names lanes on another path wait for them, as on Volta. Where Volta would hang because those stand
// at a barrier or at another kind of instruction, the lanes go on without them once nothing else in the warp can run.
#pragma once

#include "models/isa/isa.h"
#include "models/sm/operation.h"

struct sm;
struct warp;

void decode_collective(struct operation *operation, enum isa_opcode opcode);

// Takes the running path, and leaves the warp on a path that can run.
void collective_execute(struct sm *sm, struct warp *warp);

// For when the running path has given up its lanes. Lets go those that need wait no longer. Follow with paths_select.
void collectives_release(struct sm *sm, struct warp *warp);
