// What an instruction does, in either mode. Values change at once; the scoreboard only says when they may be used.
#pragma once

#include "models/sm/block.h"
#include "models/sm/load_store.h"

void execute_branch(struct sm *sm, struct warp *warp, struct operation *operation);
void execute_rare(struct sm *sm, struct warp *warp, struct operation *operation);

static inline uint64_t run_lanes(struct warp *warp, const struct operation *operation, uint64_t lanes) {
  uint64_t result = operation->run_lanes(warp->registers, operation, (uint32_t)lanes);
  if (lanes >> GROUP_LANES) {
    result |= (uint64_t)operation->run_lanes(warp->registers + GROUP_BYTES, operation, (uint32_t)(lanes >> GROUP_LANES))
              << GROUP_LANES;
  }
  return result;
}

static inline void warp_go_to(struct warp *warp, struct operation *operation) {
  warp->paths.running.operation = operation;
  if (operation->pc >= warp->paths.meet_pc) paths_select(&warp->paths);
}

static inline void warp_go_to_next(struct warp *warp) {
  warp_go_to(warp, kernel_next(warp->kernel, warp->paths.running.operation));
}

static inline void execute_unwatched(struct sm *sm, struct warp *warp) {
  struct operation *operation = warp->paths.running.operation;
  sm->counters.warp_instructions++;
  sm->counters.thread_instructions += warp->paths.running_lane_count;
  if (operation->kind == OPERATION_COMPUTE) {
    sm->arithmetic.by_kind[operation->compute.arithmetic] +=
        warp->paths.running_lane_count * operation->compute.operations;
    run_lanes(warp, operation, warp->paths.running.lanes);
    warp_go_to_next(warp);
  } else if (operation->kind == OPERATION_MEMORY) {
    load_store_execute(sm, warp);
  } else if (operation->kind == OPERATION_BRANCH) {
    execute_branch(sm, warp, operation);
  } else {
    execute_rare(sm, warp, operation);
  }
}

// For a debugger or the log.
void execute_watched(struct sm *sm, struct warp *warp);

// Runs the next instruction of a STATUS_RUNNING warp, which keeps that status unless it has to wait or has ended.
static inline void execute(struct sm *sm, struct warp *warp) {
  if (__builtin_expect(sm->is_watched, 0)) {
    execute_watched(sm, warp);
  } else {
    execute_unwatched(sm, warp);
  }
}
