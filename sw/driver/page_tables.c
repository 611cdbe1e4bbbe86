#include "sw/driver/page_tables.h"

#define ROOT_LEVEL (GPU_PAGE_TABLE_LEVELS - 1)
#define ENTRY_BYTES sizeof(uint64_t)
#define TABLE_BYTES (GPU_PAGE_TABLE_ENTRIES * ENTRY_BYTES)

struct page_table {
  uint64_t frame;
  uint64_t *entries;  // the host's copy
  uint64_t entries_bus_address;
  uint32_t valid_entries;
  struct page_table *children[];  // above level 0
};

static size_t node_bytes(unsigned level) {
  return sizeof(struct page_table) + (level ? sizeof(struct page_table *[GPU_PAGE_TABLE_ENTRIES]) : 0);
}

static uint64_t bytes_per_entry(unsigned level) { return GPU_BASE_PAGE_BYTES << 9 * level; }

static void destroy_table(struct gpuvp_driver *driver, struct page_table *table, unsigned level) {
  const struct gpuvp_services *services = &driver->services;
  if (table->frame) driver_frames_give(&driver->frames, (struct range){table->frame, table->frame + TABLE_BYTES});
  if (table->entries) services->release_dma(services->system, table->entries, TABLE_BYTES);
  services->release(services->system, table, node_bytes(level));
}

static void clear_entries(struct gpuvp_context *context, const struct page_table *table, unsigned first,
                          unsigned count) {
  driver_queue_fill(&context->queue, GPU_SPACE_PHYSICAL, table->frame + first * ENTRY_BYTES, count * ENTRY_BYTES, 0);
}

// The GPU reads the host's copy later on. Valid entries change only once the queue has drained, so that is safe.
static void send_entries(struct gpuvp_context *context, struct page_table *table, unsigned first, unsigned count) {
  table->valid_entries += count;
  driver_queue_copy(&context->queue, GPU_SPACE_PHYSICAL, table->frame + first * ENTRY_BYTES, GPU_SPACE_HOST,
                    table->entries_bus_address + first * ENTRY_BYTES, count * ENTRY_BYTES);
}

static struct page_table *create_table(struct gpuvp_context *context, unsigned level) {
  struct gpuvp_driver *driver = context->driver;
  const struct gpuvp_services *services = &driver->services;
  struct page_table *table = services->allocate(services->system, node_bytes(level));
  if (!table) return NULL;
  table->frame = driver_frames_take(&driver->frames, TABLE_BYTES, TABLE_BYTES).start;
  table->entries = services->allocate_dma(services->system, TABLE_BYTES, &table->entries_bus_address);
  if (!table->frame || !table->entries) {
    destroy_table(driver, table, level);
    return NULL;
  }
  clear_entries(context, table, 0, GPU_PAGE_TABLE_ENTRIES);
  return table;
}

uint64_t driver_page_tables_create(struct gpuvp_context *context) {
  context->root = create_table(context, ROOT_LEVEL);
  return context->root ? context->root->frame : 0;
}

// The table at that level for the address, made along with those above it if need be.
static struct page_table *reach_table(struct gpuvp_context *context, uint64_t address, unsigned wanted_level) {
  struct page_table *table = context->root;
  for (unsigned level = ROOT_LEVEL; level > wanted_level; level--) {
    unsigned index = gpu_page_table_index(address, level);
    if (!table->children[index]) {
      table->children[index] = create_table(context, level - 1);
      if (!table->children[index]) return NULL;
      table->entries[index] = table->children[index]->frame | GPU_PAGE_VALID | GPU_PAGE_WRITABLE;
      send_entries(context, table, index, 1);
    }
    table = table->children[index];
  }
  return table;
}

uint64_t driver_page_tables_map(struct gpuvp_context *context, uint64_t address, struct range target, uint64_t flags) {
  unsigned level = flags & GPU_PAGE_LARGE ? 1 : 0;
  uint64_t page_bytes = bytes_per_entry(level), bytes = target.end - target.start, done = 0;
  while (done < bytes) {
    struct page_table *table = reach_table(context, address + done, level);
    if (!table) break;
    unsigned first = gpu_page_table_index(address + done, level);
    unsigned count = (unsigned)smaller(GPU_PAGE_TABLE_ENTRIES - first, (bytes - done) / page_bytes);
    for (unsigned i = 0; i < count; i++, done += page_bytes) {
      table->entries[first + i] = (target.start + done) | flags | GPU_PAGE_VALID;
    }
    send_entries(context, table, first, count);
  }
  return done;
}

// How many entries from `first`, short of `end`, map contiguous pages in the same way.
static unsigned run_length(const struct page_table *table, unsigned first, unsigned end) {
  const uint64_t *entries = table->entries, page_bytes = gpu_page_bytes(entries[first]);
  unsigned next = first + 1;
  while (next < end && entries[next] == entries[next - 1] + page_bytes) next++;
  return next - first;
}

// An unmapping under way. Contiguous pages are gathered, to be given back in one piece.
struct removal {
  struct gpuvp_context *context;
  struct range range;
  struct range run;
  bool run_is_host;
};

static void release_run(const struct removal *removal) {
  struct gpuvp_driver *driver = removal->context->driver;
  struct range run = removal->run;
  if (run.start == run.end) return;
  if (removal->run_is_host) {
    driver->services.unpin(driver->services.system, run.start, run.end - run.start);
  } else {
    driver_frames_give(&driver->frames, run);
  }
}

static void release_pages(struct removal *removal, uint64_t entry, unsigned count) {
  uint64_t start = entry & GPU_PAGE_ADDRESS_MASK;
  bool is_host = entry & GPU_PAGE_HOST;
  if (start != removal->run.end || is_host != removal->run_is_host) {
    release_run(removal);
    removal->run.start = start;
    removal->run_is_host = is_host;
  }
  removal->run.end = start + count * gpu_page_bytes(entry);
}

// `base` is the first address that the table covers. A table that is emptied is left for its parent to drop, and no
// command may write to it, since its frame may at once go to another context.
static void remove_entries(struct removal *removal, struct page_table *table, unsigned level, uint64_t base) {
  uint64_t step = bytes_per_entry(level);
  unsigned first = removal->range.start > base ? gpu_page_table_index(removal->range.start, level) : 0;
  unsigned end = (unsigned)smaller(GPU_PAGE_TABLE_ENTRIES, (removal->range.end - base + step - 1) / step);
  unsigned cleared_start = 0, cleared_end = 0;
  for (unsigned i = first, count = 0; i < end && table->valid_entries; i += count) {
    count = 1;
    if (!table->entries[i]) continue;
    struct page_table *child = level ? table->children[i] : NULL;
    if (child) {
      remove_entries(removal, child, level - 1, base + i * step);
      if (child->valid_entries) continue;
      destroy_table(removal->context->driver, child, level - 1);
      table->children[i] = NULL;
    } else {
      count = run_length(table, i, end);
      release_pages(removal, table->entries[i], count);
    }
    __builtin_memset(&table->entries[i], 0, count * ENTRY_BYTES);
    table->valid_entries -= count;
    if (!cleared_end) cleared_start = i;
    cleared_end = i + count;
  }
  bool stays = table->valid_entries || table == removal->context->root;
  if (cleared_end && stays) clear_entries(removal->context, table, cleared_start, cleared_end - cleared_start);
}

static void remove_range(struct gpuvp_context *context, struct page_table *root, struct range range) {
  struct removal removal = {.context = context, .range = range};
  remove_entries(&removal, root, ROOT_LEVEL, 0);
  release_run(&removal);
}

// The pages can go before the invalidation has run: the queue is empty, and its next work comes after it.
bool driver_page_tables_unmap(struct gpuvp_context *context, struct range range) {
  if (!driver_context_drain(context)) return false;
  if (range.start >= range.end) return true;
  remove_range(context, context->root, range);
  driver_queue_invalidate(&context->queue, context->address_space);
  return true;
}

void driver_page_tables_destroy(struct gpuvp_context *context) {
  struct page_table *root = context->root;
  if (!root) return;
  context->root = NULL;
  remove_range(context, root, (struct range){0, UINT64_C(1) << GPU_VIRTUAL_ADDRESS_BITS});
  destroy_table(context->driver, root, ROOT_LEVEL);
}

struct range driver_page_tables_translate(const struct gpuvp_context *context, uint64_t address, uint64_t bytes) {
  const struct page_table *table = context->root;
  unsigned level = ROOT_LEVEL;
  for (; level && table->children[gpu_page_table_index(address, level)]; level--) {
    table = table->children[gpu_page_table_index(address, level)];
  }
  uint64_t page_bytes = bytes_per_entry(level), offset = address % page_bytes;
  unsigned first = gpu_page_table_index(address, level);
  unsigned end = (unsigned)smaller(GPU_PAGE_TABLE_ENTRIES, first + (offset + bytes + page_bytes - 1) / page_bytes);
  uint64_t start = gpu_page_translate(table->entries[first], address);
  return (struct range){start, start + smaller(bytes, run_length(table, first, end) * page_bytes - offset)};
}
