// A context's page tables. They lie in GPU memory, and the driver keeps a copy of each in host memory.
//
// Changes travel through the context's queue, in order with its other work, so making one never waits for the GPU.
// The order is such that the tables are sound wherever a fault cuts the queue short.
#pragma once

#include "models/registers/page_table.h"
#include "sw/driver/state.h"

// Makes the root, and returns its physical address; 0 if memory is short.
uint64_t driver_page_tables_create(struct gpuvp_context *context);
// Frees the tables and all that they map. The queue must have been destroyed.
void driver_page_tables_destroy(struct gpuvp_context *context);

// Maps unmapped pages to contiguous frames, or with GPU_PAGE_HOST to pinned host pages. The tables then own them.
// Returns how many bytes it mapped, which is too few if there is no memory for a table.
uint64_t driver_page_tables_map(struct gpuvp_context *context, uint64_t address, struct range target, uint64_t flags);

// Waits for the context's work. Then frees or unpins the range's pages, frees the tables that this empties, and
// invalidates the TLBs. Holes are allowed. Returns false, with nothing done, if the queue has stopped.
bool driver_page_tables_unmap(struct gpuvp_context *context, struct range range);

// Where the start of a mapped range leads: its first page at least, and more if they are contiguous.
struct range driver_page_tables_translate(const struct gpuvp_context *context, uint64_t address, uint64_t bytes);
