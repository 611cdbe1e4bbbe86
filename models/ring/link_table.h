// The bytes that each link of the rings has promised to carry in each cycle to come. A reservation takes the earliest
// room there is, so one made far ahead leaves the cycles before it free.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/trace/trace.h"

#define LINK_TABLE_MAX_WIDTH 4096u

struct link_table {
  // A circular table of cycles by links. A cell below `width` counts bytes. From `width` up it is full, and so are
  // the next `cell - width` cycles, which lets a search leap over a backlog.
  uint16_t *cells;
  uint32_t count, width;
  uint32_t quick_width;             // `width`, or 0 while tracing, which sends every reservation the long way
  uint64_t first_cycle, end_cycle;  // the cycles that are cleared and in use
  uint64_t cycle_mask;
  struct trace_scope trace;
  trace_signal *signals;
};

void link_table_init(struct link_table *links, uint32_t count, uint32_t width, const struct trace_scope *trace);
void link_table_destroy(struct link_table *links);
void link_table_watch(struct link_table *links, uint32_t link, trace_signal signal);

// Nothing will be reserved before this cycle again.
void link_table_forget_before(struct link_table *links, uint64_t cycle);

uint64_t link_table_search(struct link_table *links, uint32_t link, uint64_t cycle, uint32_t bytes);

static inline uint16_t *link_table_cell(const struct link_table *links, uint32_t link, uint64_t cycle) {
  return &links->cells[(cycle & links->cycle_mask) * links->count + link];
}

// Reserves bytes from a cycle on. Returns the cycle that carries the last of them.
static inline uint64_t link_table_reserve(struct link_table *links, uint32_t link, uint64_t cycle, uint32_t bytes) {
  uint16_t *cell = link_table_cell(links, link, cycle);
  if (__builtin_expect(cycle >= links->end_cycle || *cell + bytes > links->quick_width, 0)) {
    return link_table_search(links, link, cycle, bytes);
  }
  *cell = (uint16_t)(*cell + bytes);
  return cycle;
}
