#include "models/ring/link_table.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"
#include "models/common/cycles.h"

void link_table_init(struct link_table *links, uint32_t count, uint32_t width, const struct trace_scope *trace) {
  *links = (struct link_table){
      .cells = allocate(count, sizeof *links->cells),
      .count = count,
      .width = width,
      .quick_width = width,
      .trace = *trace,
      .signals = allocate(count, sizeof *links->signals),
  };
}

void link_table_destroy(struct link_table *links) {
  free(links->cells);
  free(links->signals);
}

void link_table_watch(struct link_table *links, uint32_t link, trace_signal signal) {
  links->signals[link] = signal;
  if (signal) links->quick_width = 0;
}

void link_table_forget_before(struct link_table *links, uint64_t cycle) {
  links->first_cycle = later(links->first_cycle, cycle);
  links->end_cycle = later(links->end_cycle, cycle);
}

static void grow(struct link_table *links) {
  struct link_table old = *links;
  links->cycle_mask = 2 * old.cycle_mask + 1;
  links->cells = allocate((links->cycle_mask + 1) * links->count, sizeof *links->cells);
  for (uint64_t cycle = links->first_cycle; cycle < links->end_cycle; cycle++) {
    memcpy(link_table_cell(links, 0, cycle), link_table_cell(&old, 0, cycle), links->count * sizeof *links->cells);
  }
  free(old.cells);
}

// May move the table.
static uint16_t *cell_in_use(struct link_table *links, uint32_t link, uint64_t cycle) {
  for (; links->end_cycle <= cycle; links->end_cycle++) {
    if (links->end_cycle - links->first_cycle > links->cycle_mask) grow(links);
    memset(link_table_cell(links, 0, links->end_cycle), 0, links->count * sizeof *links->cells);
  }
  return link_table_cell(links, link, cycle);
}

// Each leap that it makes is joined to the next, so that later searches are shorter.
static uint64_t first_with_room(struct link_table *links, uint32_t link, uint64_t cycle) {
  for (uint32_t cell = 0; (cell = *cell_in_use(links, link, cycle)) >= links->width;) {
    uint32_t next = *cell_in_use(links, link, cycle + 1 + (cell - links->width));
    if (next >= links->width) cell = (uint32_t)lesser(UINT16_MAX, cell + 1 + (next - links->width));
    *link_table_cell(links, link, cycle) = (uint16_t)cell;
    cycle += 1 + (cell - links->width);
  }
  return cycle;
}

static void trace_cell(struct link_table *links, uint32_t link, uint64_t cycle) {
  trace_record(&links->trace, links->signals[link], cycle, lesser(*cell_in_use(links, link, cycle), links->width));
}

uint64_t link_table_search(struct link_table *links, uint32_t link, uint64_t cycle, uint32_t bytes) {
  while (bytes) {
    cycle = first_with_room(links, link, cycle);
    uint16_t *cell = link_table_cell(links, link, cycle);
    uint32_t part = (uint32_t)lesser(bytes, links->width - *cell);
    *cell = (uint16_t)(*cell + part);
    bytes -= part;
    if (links->signals[link]) {
      trace_cell(links, link, cycle);
      trace_cell(links, link, cycle + 1);
    }
  }
  return cycle;
}
