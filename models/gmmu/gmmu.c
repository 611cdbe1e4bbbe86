#include "models/gmmu/gmmu.h"

#include <stdlib.h>

#include "models/common/allocate.h"

DEFINE_PARAMETER_TABLE(gmmu, GMMU_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(gmmu, GMMU_COUNTERS);

// A page that has been forgotten is only reported twice.
enum { REMEMBERED_REPORTS = 4096 };

enum lookup_outcome { LOOKUP_NONE, LOOKUP_HIT, LOOKUP_MISS };
static const char *const outcome_names[] = {"idle", "hit", "miss", NULL};

struct gmmu_walker {
  struct message_queue requests;  // empty while it is free; the first began the walk
  struct page_walk walk;
  struct message read;
  uint64_t first_cycle;
  bool stale;  // its address space was invalidated on the way
};

void gmmu_init(struct gmmu *gmmu, const struct gmmu_setup *setup) {
  *gmmu = (struct gmmu){
      .gpu = *setup->gpu,
      .parameters = *setup->parameters,
      .mode = setup->mode,
      .memory = setup->memory,
      .rings = setup->rings,
      .walkers = allocate(setup->parameters->walkers, sizeof *gmmu->walkers),
      .relays = allocate(setup->gpu->sms, sizeof *gmmu->relays),
      .trace = setup->trace,
      .epoch = 1,
  };
  tlb_init(&gmmu->tlb, gmmu->parameters.base_entries, gmmu->parameters.large_entries);
  if (gmmu->parameters.walk_cache_entries) tlb_array_init(&gmmu->walk_cache, gmmu->parameters.walk_cache_entries);
  tlb_array_init(&gmmu->reported, REMEMBERED_REPORTS);
  pool_init(&gmmu->reports, sizeof(struct message));
  gmmu->signals.lookup = trace_declare(&gmmu->trace, 2, outcome_names, "lookup");
  gmmu->signals.miss_address = trace_declare(&gmmu->trace, 64, NULL, "miss_address");
  gmmu->signals.walkers = trace_declare(&gmmu->trace, 11, NULL, "walkers_used");
  gmmu->signals.invalidating = trace_declare(&gmmu->trace, 1, NULL, "invalidating");
  gmmu->signals.walk_address = trace_declare(&gmmu->trace, 64, NULL, "walk_address");
  gmmu->signals.fault_address = trace_declare(&gmmu->trace, 64, NULL, "fault_address");
  gmmu->signals.replaying = trace_declare(&gmmu->trace, 1, NULL, "replaying");
}

void gmmu_destroy(struct gmmu *gmmu) {
  tlb_destroy(&gmmu->tlb);
  tlb_array_destroy(&gmmu->walk_cache);
  tlb_array_destroy(&gmmu->reported);
  pool_destroy(&gmmu->reports);
  free(gmmu->walkers);
  free(gmmu->relays);
}

// One latency for everything keeps messages in the order of their causes, so no old entry follows an invalidation.
static uint64_t departure(const struct gmmu *gmmu) { return gmmu->now + gmmu->parameters.latency_cycles; }

static bool allows(uint64_t entry, const struct message *request) {
  return gpu_page_allows(entry, request->access & ACCESS_WRITES);
}

static void report_fault(struct gmmu *gmmu, const struct message *request) {
  uint64_t page = request->address / GPU_BASE_PAGE_BYTES, mark = gmmu->epoch << 1 | (request->access & ACCESS_WRITES);
  if (tlb_array_lookup(&gmmu->reported, request->address_space, page) >= mark) return;
  tlb_array_insert(&gmmu->reported, request->address_space, page, mark);
  struct message *report = pool_take(&gmmu->reports);
  *report = (struct message){.address = request->address,
                             .source = gmmu_endpoint(&gmmu->gpu),
                             .destination = hub_endpoint(&gmmu->gpu),
                             .kind = MESSAGE_FAULT,
                             .program = request->program,
                             .address_space = request->address_space,
                             .access = request->access,
                             .tag = request->source};
  message_send(&gmmu->rings, report, departure(gmmu));
}

static void answer(struct gmmu *gmmu, struct message *request, uint64_t entry) {
  if (!allows(entry, request)) {
    gmmu->counters.faults++;
    trace_change(&gmmu->trace, gmmu->signals.fault_address, gmmu->now, request->address);
    if (request->access & ACCESS_WAITS) report_fault(gmmu, request);
  }
  request->translation.entry = entry;
  message_reply(&gmmu->rings, request, departure(gmmu));
}

static uint64_t look_up(struct gmmu *gmmu, const struct message *request) {
  uint64_t entry = tlb_lookup(&gmmu->tlb, request->address_space, request->address);
  return allows(entry, request) ? entry : 0;
}

// Names the table at a level that an address goes through.
static uint64_t walk_cache_key(uint64_t virtual_address, unsigned level) {
  uint64_t span = GPU_BASE_PAGE_BYTES << 9 * (level + 1);
  return (virtual_address & ~(span - 1)) | level;
}

static void begin_walk(struct gmmu *gmmu, struct gmmu_walker *walker) {
  const struct message *request = walker->requests.head;
  struct page_walk *walk = &walker->walk;
  *walk = page_walk_begin(gmmu->memory, request->translation.page_table_root, request->address);
  walker->stale = false;
  for (unsigned level = 0; !walk->done && level < walk->level; level++) {
    uint64_t known =
        tlb_array_lookup(&gmmu->walk_cache, request->address_space, walk_cache_key(request->address, level));
    if (!known) continue;
    walk->table = known & GPU_PAGE_ADDRESS_MASK;
    walk->level = level;
  }
}

static void step_walk(struct gmmu *gmmu, struct gmmu_walker *walker) {
  struct page_walk *walk = &walker->walk;
  page_walk_step(walk, gmmu->memory);
  if (walk->done || !gmmu->parameters.walk_cache_entries) return;
  tlb_array_insert(&gmmu->walk_cache, walker->requests.head->address_space,
                   walk_cache_key(walk->virtual_address, walk->level), walk->table | GPU_PAGE_VALID);
}

static void read_entry(struct gmmu *gmmu, struct gmmu_walker *walker) {
  uint64_t address = page_walk_entry_address(&walker->walk);
  walker->read = (struct message){
      .address = address - address % LINE_BYTES,
      .source = gmmu_endpoint(&gmmu->gpu),
      .destination = endpoint_of_address(&gmmu->gpu, address),
      .kind = MESSAGE_READ,
      .sectors = (uint8_t)(1U << address % LINE_BYTES / SECTOR_BYTES),
      .program = walker->requests.head->program,
      .address_space = walker->requests.head->address_space,
      .tag = (uint32_t)(walker - gmmu->walkers),
  };
  message_send(&gmmu->rings, &walker->read, departure(gmmu));
}

static void end_walk(struct gmmu *gmmu, struct gmmu_walker *walker) {
  const struct page_walk *walk = &walker->walk;
  if (walk->leaf) tlb_insert(&gmmu->tlb, walker->requests.head->address_space, walk->virtual_address, walk->leaf);
  while (walker->requests.head) answer(gmmu, message_queue_pop(&walker->requests), walk->leaf);
  gmmu->counters.walk_cycles += gmmu->now - walker->first_cycle;
  gmmu->busy_walkers--;
  trace_change(&gmmu->trace, gmmu->signals.walkers, gmmu->now, gmmu->busy_walkers);
}

static void continue_walk(struct gmmu *gmmu, struct gmmu_walker *walker) {
  while (!walker->walk.done) {
    gmmu->counters.walk_reads++;
    if (gmmu->mode == MODE_AT) {
      read_entry(gmmu, walker);
      return;
    }
    step_walk(gmmu, walker);
  }
  end_walk(gmmu, walker);
}

static bool same_page(const struct message *a, const struct message *b) {
  return a->address / GPU_BASE_PAGE_BYTES == b->address / GPU_BASE_PAGE_BYTES && a->address_space == b->address_space;
}

// The walker that is on this page already, or else a free one, or else NULL.
static struct gmmu_walker *walker_for(const struct gmmu *gmmu, const struct message *request) {
  struct gmmu_walker *idle = NULL;
  uint32_t unseen = gmmu->busy_walkers;
  for (uint32_t index = 0; index < gmmu->parameters.walkers && (unseen || !idle); index++) {
    struct gmmu_walker *walker = &gmmu->walkers[index];
    if (walker->requests.head) {
      if (same_page(walker->requests.head, request)) return walker;
      unseen--;
    } else if (!idle) {
      idle = walker;
    }
  }
  return idle;
}

static void give_to_walker(struct gmmu *gmmu, struct gmmu_walker *walker, struct message *request) {
  bool merges = walker->requests.head != NULL;
  request->cycle = gmmu->now;
  message_queue_push(&walker->requests, request);
  if (merges) {
    gmmu->counters.merged_misses++;
    return;
  }
  gmmu->counters.walks++;
  gmmu->busy_walkers++;
  trace_change(&gmmu->trace, gmmu->signals.walkers, gmmu->now, gmmu->busy_walkers);
  trace_change(&gmmu->trace, gmmu->signals.walk_address, gmmu->now, request->address);
  walker->first_cycle = gmmu->now;
  begin_walk(gmmu, walker);
  continue_walk(gmmu, walker);
}

// A walk that has ended may have answered them meanwhile, above all if it found a large page.
static void serve_queued_misses(struct gmmu *gmmu) {
  while (gmmu->queued_misses.head) {
    const struct message *request = gmmu->queued_misses.head;
    uint64_t entry = look_up(gmmu, request);
    if (entry) {
      gmmu->counters.merged_misses++;
      answer(gmmu, message_queue_pop(&gmmu->queued_misses), entry);
      continue;
    }
    struct gmmu_walker *walker = walker_for(gmmu, request);
    if (!walker) return;
    give_to_walker(gmmu, walker, message_queue_pop(&gmmu->queued_misses));
  }
}

static void translate(struct gmmu *gmmu, struct message *request) {
  if (!request->translation.page_table_root) {
    answer(gmmu, request, page_table_walk(gmmu->memory, 0, request->address));
    return;
  }
  uint64_t entry = look_up(gmmu, request);
  trace_change(&gmmu->trace, gmmu->signals.lookup, gmmu->now, entry ? LOOKUP_HIT : LOOKUP_MISS);
  trace_change(&gmmu->trace, gmmu->signals.lookup, gmmu->now + 1, LOOKUP_NONE);
  if (entry) {
    gmmu->counters.hits++;
    answer(gmmu, request, entry);
    return;
  }
  gmmu->counters.misses++;
  trace_change(&gmmu->trace, gmmu->signals.miss_address, gmmu->now, request->address);
  struct gmmu_walker *walker = walker_for(gmmu, request);
  if (walker) {
    give_to_walker(gmmu, walker, request);
  } else {
    message_queue_push(&gmmu->queued_misses, request);
  }
}

static void take_entry(struct gmmu *gmmu, struct gmmu_walker *walker) {
  if (walker->stale) {
    begin_walk(gmmu, walker);
  } else {
    step_walk(gmmu, walker);
  }
  continue_walk(gmmu, walker);
  if (!walker->requests.head) serve_queued_misses(gmmu);
}

static void relay_broadcast(struct gmmu *gmmu) {
  const struct message *request = gmmu->broadcasts.head;
  trace_change(&gmmu->trace, gmmu->signals.invalidating, gmmu->now, request && request->kind == MESSAGE_INVALIDATE);
  trace_change(&gmmu->trace, gmmu->signals.replaying, gmmu->now, request && request->kind == MESSAGE_REPLAY);
  if (!request) return;
  gmmu->unanswered_relays = gmmu->gpu.sms;
  for (uint32_t sm = 0; sm < gmmu->gpu.sms; sm++) {
    gmmu->relays[sm] = (struct message){
        .source = gmmu_endpoint(&gmmu->gpu),
        .destination = sm_endpoint(sm),
        .kind = request->kind,
        .address = request->address,
        .program = request->program,
        .address_space = request->address_space,
    };
    message_send(&gmmu->rings, &gmmu->relays[sm], departure(gmmu));
  }
}

// From here on no old entry leaves the GMMU: walks under way start again from the root.
static void invalidate(struct gmmu *gmmu, const struct message *request) {
  gmmu->counters.invalidations++;
  tlb_invalidate(&gmmu->tlb, request->address_space);
  tlb_array_invalidate(&gmmu->walk_cache, request->address_space);
  for (uint32_t index = 0; index < gmmu->parameters.walkers; index++) {
    struct gmmu_walker *walker = &gmmu->walkers[index];
    if (walker->requests.head && walker->requests.head->address_space == request->address_space) walker->stale = true;
  }
}

static void broadcast(struct gmmu *gmmu, struct message *request) {
  if (request->kind == MESSAGE_INVALIDATE) {
    invalidate(gmmu, request);
  } else {
    gmmu->epoch++;
  }
  message_queue_push(&gmmu->broadcasts, request);
  if (gmmu->broadcasts.head == request) relay_broadcast(gmmu);
}

static void take_relay_reply(struct gmmu *gmmu) {
  if (--gmmu->unanswered_relays) return;
  message_reply(&gmmu->rings, message_queue_pop(&gmmu->broadcasts), departure(gmmu));
  relay_broadcast(gmmu);
}

uint64_t gmmu_run(struct gmmu *gmmu, uint64_t start, uint64_t limit) {
  // In `lt` an answer that is ready early saves its SM a whole quantum.
  if (gmmu->mode == MODE_LT) limit = NEVER;
  while (message_queue_next_cycle(&gmmu->inbox) < limit) {
    struct message *message = message_queue_pop(&gmmu->inbox);
    message->cycle = gmmu->now = later(later(gmmu->now, start), message->cycle);
    if (message->kind == MESSAGE_TRANSLATE) {
      translate(gmmu, message);
    } else if (message->kind == MESSAGE_READ) {
      take_entry(gmmu, &gmmu->walkers[message->tag]);
    } else if (message->kind == MESSAGE_FAULT) {
      pool_give_back(&gmmu->reports, message);
    } else if (message->is_reply) {
      take_relay_reply(gmmu);
    } else {
      broadcast(gmmu, message);
    }
  }
  return message_queue_next_cycle(&gmmu->inbox);
}
