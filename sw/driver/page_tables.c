#include "sw/driver/page_tables.h"

#include "sw/driver/mosaic.h"
#include "sw/driver/page_policy.h"
#include "sw/driver/pages.h"

#define ROOT_LEVEL (GPU_PAGE_TABLE_LEVELS - 1)
#define ENTRY_BYTES sizeof(uint64_t)
#define TABLE_BYTES (GPU_PAGE_TABLE_ENTRIES * ENTRY_BYTES)

static size_t node_bytes(unsigned level) {
  return sizeof(struct page_table) + (level ? sizeof(struct page_table *[GPU_PAGE_TABLE_ENTRIES]) : 0);
}

static uint64_t bytes_per_entry(unsigned level) { return GPU_BASE_PAGE_BYTES << 9 * level; }

void driver_table_settle(struct gpuvp_driver *driver, const struct page_table *table) {
  struct command_queue *queue = driver_memory_queue(driver);
  if (!driver_queue_passed(queue, table->sent)) driver_queue_drain(queue);
}

void driver_table_send(struct gpuvp_driver *driver, struct page_table *table, unsigned first, unsigned count) {
  struct command_queue *queue = driver_memory_queue(driver);
  driver_queue_copy(queue, GPU_SPACE_PHYSICAL, table->frame + first * ENTRY_BYTES, GPU_SPACE_HOST,
                    table->entries_bus_address + first * ENTRY_BYTES, count * ENTRY_BYTES);
  table->sent = queue->written;
}

void driver_table_clear(struct gpuvp_driver *driver, const struct page_table *table, unsigned first, unsigned count) {
  driver_queue_fill(driver_memory_queue(driver), GPU_SPACE_PHYSICAL, table->frame + first * ENTRY_BYTES,
                    count * ENTRY_BYTES, 0);
}

static void destroy_table(struct gpuvp_driver *driver, struct page_table *table) {
  const struct gpuvp_services *services = &driver->services;
  driver_table_settle(driver, table);
  if (table->frame) driver_cocoa_give(driver, (struct range){table->frame, table->frame + TABLE_BYTES});
  if (table->entries) services->release_dma(services->system, table->entries, TABLE_BYTES);
  services->release(services->system, table, node_bytes(table->level));
}

static struct page_table *create_table(struct gpuvp_driver *driver, unsigned level) {
  const struct gpuvp_services *services = &driver->services;
  struct page_table *table = services->allocate(services->system, node_bytes(level));
  if (!table) return NULL;
  table->level = level;
  table->frame = driver_cocoa_take_table(driver);
  table->entries = services->allocate_dma(services->system, TABLE_BYTES, &table->entries_bus_address);
  if (!table->frame || !table->entries) {
    destroy_table(driver, table);
    return NULL;
  }
  driver_table_clear(driver, table, 0, GPU_PAGE_TABLE_ENTRIES);
  return table;
}

uint64_t driver_page_tables_create(struct gpuvp_context *context) {
  context->root = create_table(context->driver, ROOT_LEVEL);
  return context->root ? context->root->frame : 0;
}

// The table stays whole until the invalidation, since the walk cache may still lead to it.
void driver_table_drop(struct gpuvp_context *context, struct page_table *table) {
  struct gpuvp_driver *driver = context->driver;
  for (struct page_table *parent = table->parent; parent; table = parent, parent = table->parent) {
    driver_table_settle(driver, parent);
    parent->entries[table->index] = 0;
    parent->children[table->index] = NULL;
    bool parent_stays = --parent->used_entries || !parent->parent;
    if (parent_stays) driver_table_clear(driver, parent, table->index, 1);
    destroy_table(driver, table);
    if (parent_stays) return;
  }
}

// The table at that level for the address, made along with those above it if need be.
static struct page_table *reach_table(struct gpuvp_context *context, uint64_t address, unsigned level) {
  struct page_table *table = context->root;
  while (table->level > level) {
    unsigned index = gpu_page_table_index(address, table->level);
    if (!table->children[index]) {
      struct page_table *child = create_table(context->driver, table->level - 1);
      if (!child) break;
      child->parent = table;
      child->index = index;
      table->children[index] = child;
      table->entries[index] = child->frame | GPU_PAGE_VALID | GPU_PAGE_WRITABLE;
      table->used_entries++;
      driver_table_send(context->driver, table, index, 1);
    }
    table = table->children[index];
  }
  if (table->level == level) return table;
  if (!table->used_entries && table->parent) {
    driver_table_drop(context, table);
    driver_queue_invalidate(driver_memory_queue(context->driver), context->address_space);
  }
  return NULL;
}

uint64_t driver_page_tables_map(struct gpuvp_context *context, uint64_t address, struct range target, uint64_t flags) {
  unsigned level = flags & GPU_PAGE_LARGE ? 1 : 0;
  uint64_t page_bytes = bytes_per_entry(level), bytes = range_bytes(target), done = 0;
  while (done < bytes) {
    struct page_table *table = reach_table(context, address + done, level);
    if (!table) break;
    unsigned first = gpu_page_table_index(address + done, level);
    unsigned count = (unsigned)smaller(GPU_PAGE_TABLE_ENTRIES - first, (bytes - done) / page_bytes);
    for (unsigned i = 0; i < count; i++, done += page_bytes) {
      table->entries[first + i] = (target.start + done) | flags | GPU_PAGE_VALID;
    }
    table->used_entries += count;
    table->maps_host |= (flags & GPU_PAGE_HOST) != 0;
    driver_table_send(context->driver, table, first, count);
  }
  return done;
}

unsigned driver_table_run(const struct page_table *table, unsigned first, unsigned end) {
  const uint64_t *entries = table->entries, page_bytes = bytes_per_entry(table->level);
  unsigned next = first + 1;
  while (next < end && entries[next] == entries[next - 1] + page_bytes) next++;
  return next - first;
}

static struct page_table *deepest_table(const struct gpuvp_context *context, uint64_t address) {
  struct page_table *table = context->root;
  while (table->level && table->children[gpu_page_table_index(address, table->level)]) {
    table = table->children[gpu_page_table_index(address, table->level)];
  }
  return table;
}

struct page_table *driver_table_of(const struct gpuvp_context *context, uint64_t address) {
  struct page_table *table = deepest_table(context, address);
  return table->level ? NULL : table;
}

bool driver_table_next_span(const struct gpuvp_context *context, struct range *range, struct table_span *span) {
  while (range->start < range->end) {
    struct page_table *table = deepest_table(context, range->start);
    uint64_t step = bytes_per_entry(table->level), base = round_down(range->start, step * GPU_PAGE_TABLE_ENTRIES);
    unsigned first = gpu_page_table_index(range->start, table->level);
    unsigned limit = (unsigned)smaller(GPU_PAGE_TABLE_ENTRIES, (range->end - base + step - 1) / step);
    while (first < limit && !table->entries[first]) first++;
    unsigned end = table->level ? first : limit;
    while (end < limit && table->entries[end] & GPU_PAGE_LARGE) end++;
    range->start = base + end * step;
    *span = (struct table_span){table, first, end};
    if (first < end) return true;
  }
  return false;
}

// No command is needed: the GPU has done with these tables, and the next user of their number invalidates the TLBs.
static void destroy_tree(struct gpuvp_context *context, struct page_table *table) {
  for (unsigned i = 0, count = 0; table->used_entries; i += count) {
    count = 1;
    if (!table->entries[i]) continue;
    if (table->level && table->children[i]) {
      destroy_tree(context, table->children[i]);
    } else {
      count = driver_table_run(table, i, GPU_PAGE_TABLE_ENTRIES);
      driver_pages_give_run(context, table->entries[i], count);
    }
    table->used_entries -= count;
  }
  destroy_table(context->driver, table);
}

void driver_page_tables_destroy(struct gpuvp_context *context) {
  if (context->root) destroy_tree(context, context->root);
  context->root = NULL;
}

uint64_t driver_page_tables_entry(const struct gpuvp_context *context, uint64_t address) {
  const struct page_table *table = deepest_table(context, address);
  return table->entries[gpu_page_table_index(address, table->level)];
}

struct range driver_page_tables_translate(const struct gpuvp_context *context, uint64_t address, uint64_t bytes) {
  const struct page_table *table = deepest_table(context, address);
  uint64_t page_bytes = bytes_per_entry(table->level), offset = address % page_bytes;
  unsigned first = gpu_page_table_index(address, table->level);
  if (!table->entries[first]) return (struct range){0, 0};
  unsigned end = (unsigned)smaller(GPU_PAGE_TABLE_ENTRIES, first + (offset + bytes + page_bytes - 1) / page_bytes);
  uint64_t start = gpu_page_translate(table->entries[first], address);
  return (struct range){start, start + smaller(bytes, driver_table_run(table, first, end) * page_bytes - offset)};
}
