// The backing store of unified memory: pages of the host's RAM, which exist only while the host has a page's bytes.
#include "sw/driver/managed_state.h"

// Left to the system, and to the tables that it takes to map the rest.
#define HOST_RESERVE_BYTES UINT64_C(0x100000)

struct host_page {
  uint8_t *memory;  // NULL if there is none
  uint64_t bus_address;
};

// For 1 MiB.
#define TABLE_PAGES 256u
struct host_table {
  struct host_page pages[TABLE_PAGES];
};

struct anonymous_store {
  struct gpuvp_driver *driver;
  uint64_t table_count;
  struct host_table *tables[];
};

static size_t store_bytes(uint64_t table_count) {
  return sizeof(struct anonymous_store) + table_count * sizeof(struct host_table *);
}

void *driver_anonymous_create(struct gpuvp_driver *driver, uint64_t bytes) {
  uint64_t table_count = (bytes - 1) / GPU_BASE_PAGE_BYTES / TABLE_PAGES + 1;
  struct anonymous_store *store = driver->services.allocate(driver->services.system, store_bytes(table_count));
  if (!store) return NULL;
  store->driver = driver;
  store->table_count = table_count;
  return store;
}

uint64_t driver_anonymous_available_bytes(const struct gpuvp_driver *driver) {
  uint64_t free_bytes = driver->services.free_memory_bytes(driver->services.system);
  return free_bytes - smaller(free_bytes, HOST_RESERVE_BYTES);
}

static struct host_table **table_of(struct anonymous_store *store, uint64_t offset) {
  return &store->tables[offset / GPU_BASE_PAGE_BYTES / TABLE_PAGES];
}

static uint32_t index_of(uint64_t offset) { return (uint32_t)(offset / GPU_BASE_PAGE_BYTES % TABLE_PAGES); }

// How many pages from the first are missing as it is, or continue it.
static uint32_t like_pages(const struct host_page *pages, uint32_t most) {
  uint64_t step = pages->memory ? GPU_BASE_PAGE_BYTES : 0;
  uint32_t count = 1;
  while (count < most && (uintptr_t)pages[count].memory == (uintptr_t)pages[count - 1].memory + step &&
         pages[count].bus_address == pages[count - 1].bus_address + step) {
    count++;
  }
  return count;
}

// Returns how many of the pages it could make in one piece.
static uint32_t make_pages(struct gpuvp_driver *driver, struct host_page *pages, uint32_t count, bool cleared) {
  const struct gpuvp_services *services = &driver->services;
  count = (uint32_t)smaller(count, driver_anonymous_available_bytes(driver) / GPU_BASE_PAGE_BYTES);
  for (; count; count /= 2) {
    uint64_t bytes = count * GPU_BASE_PAGE_BYTES, bus_address = 0;
    uint8_t *memory =
        (cleared ? services->allocate_dma : services->allocate_uncleared_dma)(services->system, bytes, &bus_address);
    if (!memory) continue;
    for (uint64_t at = 0; at < bytes; at += GPU_BASE_PAGE_BYTES)
      *pages++ = (struct host_page){memory + at, bus_address + at};
    driver->paging->anonymous_bytes += bytes;
    break;
  }
  return count;
}

static enum gpuvp_status hold(void *self, uint64_t offset, uint64_t bytes, enum backing_use use,
                              struct host_span *span) {
  struct anonymous_store *store = self;
  const struct gpuvp_services *services = &store->driver->services;
  struct host_table **table = table_of(store, offset);
  if (!*table) *table = services->allocate(services->system, sizeof **table);
  if (!*table) return GPUVP_OUT_OF_MEMORY;
  struct host_page *pages = &(*table)->pages[index_of(offset)];
  uint32_t count = like_pages(pages, (uint32_t)smaller(pages_in(bytes), TABLE_PAGES - index_of(offset)));
  if (!pages->memory) count = make_pages(store->driver, pages, count, use != BACKING_OVERWRITE);
  *span = (struct host_span){pages->memory, pages->bus_address, count * GPU_BASE_PAGE_BYTES};
  return count ? GPUVP_OK : GPUVP_OUT_OF_MEMORY;
}

// Its pages stay in place until they are outdated.
static void let_go(void *self, uint64_t offset, uint64_t bytes, enum backing_use use) {
  (void)self, (void)offset, (void)bytes, (void)use;
}

static bool is_blank(void *self, uint64_t offset) {
  const struct host_table *table = *table_of(self, offset);
  return !table || !table->pages[index_of(offset)].memory;
}

static void outdate(void *self, uint64_t offset, uint64_t bytes) {
  struct anonymous_store *store = self;
  struct gpuvp_driver *driver = store->driver;
  for (uint64_t end = offset + bytes, count = 0; offset < end; offset += count * GPU_BASE_PAGE_BYTES) {
    struct host_table *table = *table_of(store, offset);
    count = smaller((end - offset) / GPU_BASE_PAGE_BYTES, TABLE_PAGES - index_of(offset));
    if (!table) continue;
    struct host_page *pages = &table->pages[index_of(offset)];
    count = like_pages(pages, (uint32_t)count);
    if (!pages->memory) continue;
    driver->services.release_dma(driver->services.system, pages->memory, count * GPU_BASE_PAGE_BYTES);
    driver->paging->anonymous_bytes -= count * GPU_BASE_PAGE_BYTES;
    __builtin_memset(pages, 0, count * sizeof *pages);
  }
}

static void destroy(void *self) {
  struct anonymous_store *store = self;
  const struct gpuvp_services *services = &store->driver->services;
  outdate(store, 0, store->table_count * TABLE_PAGES * GPU_BASE_PAGE_BYTES);
  for (uint64_t i = 0; i < store->table_count; i++) {
    if (store->tables[i]) services->release(services->system, store->tables[i], sizeof(struct host_table));
  }
  services->release(services->system, store, store_bytes(store->table_count));
}

const struct backing_type driver_anonymous_type = {
    .hold = hold, .let_go = let_go, .is_blank = is_blank, .outdate = outdate, .destroy = destroy};
