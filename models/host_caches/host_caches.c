#include "models/host_caches/host_caches.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/cycles.h"

static const char *check(const void *parameters) {
  const struct host_caches_parameters *caches = parameters;
  if (caches->l1i_bytes / HOST_LINE_BYTES % caches->l1i_ways) {
    return "host.l1i.size must be a multiple of host.l1i.ways lines of 64 bytes";
  }
  if (caches->l1d_bytes / HOST_LINE_BYTES % caches->l1d_ways) {
    return "host.l1d.size must be a multiple of host.l1d.ways lines of 64 bytes";
  }
  if (caches->llc_bytes / HOST_LINE_BYTES % caches->llc_ways) {
    return "host.llc.size must be a multiple of host.llc.ways lines of 64 bytes";
  }
  return NULL;
}

DEFINE_PARAMETER_TABLE(host_caches, HOST_CACHES_PARAMETERS, check);
DEFINE_COUNTER_TABLE(host_caches, HOST_CACHES_COUNTERS);

static void shape(struct cache *cache, uint64_t bytes, uint32_t ways) {
  cache_init(cache, (uint32_t)(bytes / HOST_LINE_BYTES / ways), ways);
}

struct host_caches *host_caches_create(const struct host_caches_parameters *parameters, uint32_t cores,
                                       uint64_t hertz) {
  struct host_caches *caches = allocate(1, sizeof *caches + cores * sizeof *caches->cores);
  caches->parameters = *parameters;
  caches->dram_latency_cycles = picoseconds_to_cycles(parameters->dram_latency_picoseconds, hertz);
  caches->core_count = cores;
  shape(&caches->last_level, parameters->llc_bytes, parameters->llc_ways);
  for (struct core_caches *core = caches->cores; core < caches->cores + cores; core++) {
    core->shared = caches;
    shape(&core->instructions, parameters->l1i_bytes, parameters->l1i_ways);
    shape(&core->data, parameters->l1d_bytes, parameters->l1d_ways);
  }
  return caches;
}

void host_caches_destroy(struct host_caches *caches) {
  for (uint32_t core = 0; core < caches->core_count; core++) {
    cache_destroy(&caches->cores[core].instructions);
    cache_destroy(&caches->cores[core].data);
  }
  cache_destroy(&caches->last_level);
  free(caches);
}

static struct cache_line *insert_in_last_level(struct host_caches *caches, uint32_t number) {
  struct cache_victim victim;
  struct cache_line *line = cache_insert(&caches->last_level, number, NULL, &victim);
  if (victim.dirty) caches->counters.llc_write_backs++;
  return line;
}

// Returns the cycles that it takes.
static uint64_t read_last_level(struct host_caches *caches, uint32_t number) {
  if (cache_lookup(&caches->last_level, number, NULL)) {
    caches->counters.llc_hits++;
    return caches->parameters.llc_latency_cycles;
  }
  caches->counters.llc_misses++;
  insert_in_last_level(caches, number);
  return caches->parameters.llc_latency_cycles + caches->dram_latency_cycles;
}

static void write_last_level(struct host_caches *caches, uint32_t number) {
  struct cache_line *line = cache_lookup(&caches->last_level, number, NULL);
  if (!line) line = insert_in_last_level(caches, number);
  line->dirty = true;
}

// Leaves no other core with a dirty copy of the line, and before a write with no copy at all.
static void snoop(struct core_caches *core, uint32_t number, bool writes) {
  struct host_caches *caches = core->shared;
  for (struct core_caches *other = caches->cores; other < caches->cores + caches->core_count; other++) {
    struct cache_line *copy = other == core ? NULL : cache_find(&other->data, number);
    if (!copy) continue;
    if (copy->dirty) write_last_level(caches, number);
    copy->dirty = false;
    if (writes) {
      cache_invalidate(&other->data, copy);
      caches->counters.l1d_invalidations++;
    }
  }
}

uint64_t host_caches_fetch(struct core_caches *core, uint64_t address) {
  uint32_t number = host_line_of(address);
  if (cache_lookup(&core->instructions, number, NULL)) {
    core->shared->counters.l1i_hits++;
    return 0;
  }
  core->shared->counters.l1i_misses++;
  struct cache_victim victim;
  cache_insert(&core->instructions, number, NULL, &victim);
  return read_last_level(core->shared, number);
}

static __attribute__((noinline)) struct host_access_timing miss(struct core_caches *core, uint64_t cycle,
                                                                uint32_t number, bool writes) {
  struct host_caches *caches = core->shared;
  caches->counters.l1d_misses++;
  uint32_t first_free = 0;
  for (uint32_t index = 1; index < caches->parameters.l1d_mshrs; index++) {
    if (core->mshrs[index].fill_cycle < core->mshrs[first_free].fill_cycle) first_free = index;
  }
  snoop(core, number, writes);
  uint64_t issue_cycle = later(cycle, core->mshrs[first_free].fill_cycle);
  uint64_t fill_cycle = issue_cycle + caches->parameters.l1d_latency_cycles + read_last_level(caches, number);
  core->mshrs[first_free] = (struct host_mshr){number, fill_cycle};

  struct cache_victim victim;
  struct cache_line *line = cache_insert(&core->data, number, NULL, &victim);
  line->note = first_free;
  line->dirty = writes;
  if (victim.dirty) write_last_level(caches, victim.number);
  return (struct host_access_timing){issue_cycle, fill_cycle};
}

struct host_access_timing host_caches_access(struct core_caches *core, uint64_t cycle, uint64_t address, bool writes) {
  uint32_t number = host_line_of(address);
  struct cache_line *line = cache_lookup(&core->data, number, NULL);
  if (!line) return miss(core, cycle, number, writes);
  core->shared->counters.l1d_hits++;
  if (writes && !line->dirty) {
    snoop(core, number, true);
    line->dirty = true;
  }
  const struct host_mshr *mshr = &core->mshrs[line->note];
  uint64_t fill_cycle = mshr->line == number ? mshr->fill_cycle : 0;
  return (struct host_access_timing){cycle, later(cycle + core->shared->parameters.l1d_latency_cycles, fill_cycle)};
}
