// A context's page tables. They lie in GPU memory, and the driver keeps a copy of each in host memory.
//
// Changes need the memory lock, and travel through the memory queue (see pages.h). In the driver's copy, an entry that
// is not 0 has a page; if it lacks GPU_PAGE_VALID, that page is withdrawn.
#pragma once

#include "models/registers/page_table.h"
#include "sw/driver/state.h"

// Beside GPU_PAGE_HOST, for a page that the tables do not own and that is not pinned. The GPU ignores it.
#define PAGE_IS_BORROWED UINT64_C(0x800)

struct page_table {
  struct page_table *parent;
  uint32_t index;  // in the parent
  uint32_t level;
  uint64_t frame;
  uint64_t *entries;  // the host's copy
  uint64_t entries_bus_address;
  uint64_t sent;  // once the memory queue has passed this, the GPU has done with the host's copy
  uint32_t used_entries;
  bool maps_host;                 // ever
  struct page_table *children[];  // above level 0
};

// Makes the root, and returns its physical address; 0 if memory is short.
uint64_t driver_page_tables_create(struct gpuvp_context *context);
// Frees the tables and all that they map. The context's queues must have been destroyed.
void driver_page_tables_destroy(struct gpuvp_context *context);

// Maps unmapped pages to contiguous frames, or with GPU_PAGE_HOST to pinned host pages. The tables then own them.
// Returns how many bytes it mapped, which is too few if there is no memory for a table.
uint64_t driver_page_tables_map(struct gpuvp_context *context, uint64_t address, struct range target, uint64_t flags);
// Takes the lock, and releases a range after the context's work. Returns false, with nothing done, if that faulted.
bool driver_page_tables_unmap(struct gpuvp_context *context, struct range range);

// These two need no lock. The first gives the entry that has an address's page, or 0.
uint64_t driver_page_tables_entry(const struct gpuvp_context *context, uint64_t address);
// Where the start of a range leads: its first page at least, and more if they are contiguous. Empty if it has no page.
struct range driver_page_tables_translate(const struct gpuvp_context *context, uint64_t address, uint64_t bytes);

// The rest is for the files that implement pages.h.

// Neighbouring entries of one table that can hold pages. Some may be 0.
struct table_span {
  struct page_table *table;
  unsigned first, end;
};

// Takes the next span off the front of a range. Returns false when the range has no more pages.
bool driver_table_next_span(const struct gpuvp_context *context, struct range *range, struct table_span *span);
// The table at level 0 for an address, or NULL.
struct page_table *driver_table_of(const struct gpuvp_context *context, uint64_t address);
// How many entries from `first`, short of `end`, map contiguous pages in the same way.
unsigned driver_table_run(const struct page_table *table, unsigned first, unsigned end);

// The GPU reads the host's copy some time after it is sent, so settle a table before changing an entry that was sent.
void driver_table_settle(struct gpuvp_driver *driver, const struct page_table *table);
void driver_table_send(struct gpuvp_driver *driver, struct page_table *table, unsigned first, unsigned count);
void driver_table_clear(struct gpuvp_driver *driver, const struct page_table *table, unsigned first, unsigned count);
// Frees the table, which has no entry in use, and those above it that this empties. The TLBs must be invalidated next.
void driver_table_drop(struct gpuvp_context *context, struct page_table *table);
