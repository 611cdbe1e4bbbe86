// The SM's TLB, its misses, and the life of the requests that use its translations.
//
// The TLB does not know a missing page's size, and takes it to be that of the last page that it learned: misses within
// one such page share a request to the GMMU. An invalidation is answered once every request made before it has been.
// Lanes that fault wait here until a replay or a cancellation, and hold nothing back but their own warp.
#pragma once

#include "models/gmmu/page_walk.h"
#include "models/registers/gpu_faults.h"
#include "models/sm/state.h"

void translation_init(struct translation *translation, const struct sm_parameters *parameters);

// After a miss in the first level. A hit holds the L1 up.
uint64_t translation_find_in_second_level(struct sm *sm, uint16_t address_space, uint64_t address);

// The entry that maps an address, or 0 if the GMMU has to be asked.
static inline uint64_t translation_find(struct sm *sm, const struct launch *launch, uint64_t address) {
  const struct sm_commons *commons = sm->commons;
  if (launch->access_counts) launch->access_counts[gpu_access_counter(launch->address_space, address)]++;
  if (!launch->page_table_root) return page_table_walk(commons->memory, 0, address);
  uint64_t entry = tlb_lookup(&sm->translation.tlb, launch->address_space, address);
  if (entry) return entry;
  if (commons->timed && !commons->parameters.ideal_tlb) {
    return translation_find_in_second_level(sm, launch->address_space, address);
  }
  entry = page_table_walk(commons->memory, launch->page_table_root, address);
  if (entry) tlb_insert(&sm->translation.tlb, launch->address_space, address, entry);
  return entry;
}

// Replays the parked lanes when the GMMU has answered. The first of them is at `address`.
void translation_request(struct sm *sm, struct warp *warp, uint64_t lanes, uint64_t address);
void translation_answer(struct sm *sm, struct request *request);
void translation_invalidate(struct sm *sm, struct message *message);

// Takes a replay or a cancellation.
void translation_end_faults(struct sm *sm, struct message *message);
// For a block whose warps have all been ended. The caller finishes it.
void translation_drop_faults(struct sm *sm, struct block *block);
bool translation_has_faulted(const struct sm *sm, const struct warp *warp);

// A request to a line's bank. Until it is finished, it keeps its block resident and holds invalidations back.
struct request *request_for_line(struct sm *sm, struct warp *warp, enum message_kind kind, uint64_t frame,
                                 const struct line_access *line);
// Also lets the warp go on, if it was waiting for this.
void request_finish(struct sm *sm, struct request *request);
