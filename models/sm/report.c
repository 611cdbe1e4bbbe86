// Where an SM's warps stand, for a run that has stopped short.
#include "models/sm/block.h"
#include "models/sm/translation.h"

static const char *describe(const struct sm *sm, const struct warp *warp, const struct path *path) {
  if (path->state == PATH_AT_BARRIER) return "at a barrier";
  if (path->state == PATH_AT_COLLECTIVE) return "waiting for the other lanes of its mask";
  if (watchdog_says_stuck(warp, sm->commons)) return "spinning";
  if (path != &warp->paths.running) return "waiting for other lanes";
  if (translation_has_faulted(sm, warp)) return "waiting for a page fault to be served";
  if (warp->status == STATUS_PARKED && !warp->ordering_lanes) return "waiting for a translation";
  return warp->status == STATUS_PARKED || warp->status == STATUS_AWAITING_ANSWER ? "waiting for memory" : "running";
}

static void report_block(const struct sm *sm, const struct block *block,
                         void (*report)(void *context, const struct warp_report *), void *context) {
  uint32_t warp_size = sm->commons->gpu.warp_size;
  struct warp_report line = {.kernel = block->order->launch->name, .sm = sm->index};
  memcpy(line.block_index, block->order->block_index, sizeof line.block_index);
  for (line.warp = 0; line.warp < block->warp_count; line.warp++) {
    if (!block->warps_started) {
      line.lanes = all_lanes((unsigned)lesser(warp_size, block->kernel->threads - line.warp * warp_size));
      line.pc = block->kernel->entry->pc;
      line.state = "not started";
      report(context, &line);
      continue;
    }
    const struct warp *warp = block_warp(sm, block, line.warp);
    for (uint32_t i = 0; i <= warp->paths.waiting_count; i++) {
      const struct path *path = i ? &warp->paths.waiting[i - 1] : &warp->paths.running;
      if (!path->lanes) continue;
      line.lanes = path->lanes;
      // A path at a barrier already points past it.
      line.pc = path->operation->pc - (path->state == PATH_AT_BARRIER ? 4 : 0);
      line.state = describe(sm, warp, path);
      report(context, &line);
    }
  }
}

void sm_report_warps(const struct sm *sm, void (*report)(void *context, const struct warp_report *), void *context) {
  for (uint32_t slot = 0; sm->blocks && slot < sm->commons->capacity.blocks; slot++) {
    if (sm->blocks[slot].message) report_block(sm, &sm->blocks[slot], report, context);
  }
}

bool sm_is_stuck(const struct sm *sm) {
  for (const struct message *message = sm->inbox.head; message; message = message->next) {
    if (!message->is_reply) return false;
  }
  for (uint32_t slot = 0; sm->blocks && slot < sm->commons->capacity.blocks; slot++) {
    const struct block *block = &sm->blocks[slot];
    if (!block->message) continue;
    if (!block->warps_started || !block->living_warps) return false;
    for (uint32_t number = 0; number < block->warp_count; number++) {
      const struct warp *warp = block_warp(sm, block, number);
      bool at_rest = warp->status == STATUS_ENDED || warp->status == STATUS_AT_BARRIER;
      if (at_rest ? warp->unanswered_ordered : !watchdog_says_stuck(warp, sm->commons)) return false;
    }
  }
  return true;
}
