#include "models/l2/l2.h"

#include <stdlib.h>

#include "models/cache/sharing.h"
#include "models/common/allocate.h"
#include "models/common/arithmetic.h"
#include "models/l2/hints.h"
#include "models/ring/ring.h"

DEFINE_PARAMETER_TABLE(l2, L2_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(l2, L2_COUNTERS);

enum { FRACTION_BITS = 12, FIRST_ARRIVAL_CAPACITY = 16, FETCH_AHEAD = 4 };

enum access_outcome { ACCESS_NONE, ACCESS_HIT, ACCESS_MISS, ACCESS_BLOCKED };
static const char *const outcome_names[] = {"idle", "hit", "miss", "blocked", NULL};

// A line that is being fetched.
struct l2_miss {
  struct l2_miss *next;
  uint32_t number;
  uint8_t pending;  // sectors
  uint32_t waiter_count;
  struct message_queue waiters;
  struct cache_request request;  // that for which the line will be installed
};

uint32_t l2_sets_per_bank(const struct gpu_parameters *gpu, const struct l2_parameters *l2) {
  return (uint32_t)(l2->bytes / LINE_BYTES / l2->ways / gpu->banks);
}

void l2_bank_init(struct l2_bank *bank, const struct l2_bank_setup *setup) {
  uint64_t rate = setup->l2->bank_bytes_per_second;
  *bank = (struct l2_bank){
      .sector_time = greater(1, ((setup->gpu->clock_hertz * SECTOR_BYTES << FRACTION_BITS) + rate / 2) / rate),
      .blocked_since = NEVER,
      .unbuffer_cycle = NEVER,
      .banks = divisor_of(setup->gpu->banks),
      .rings = setup->rings,
      .dram = setup->dram,
      .parameters = *setup->l2,
      .trace = setup->trace,
      .endpoint = bank_endpoint(setup->gpu, setup->index),
      .host_endpoint = host_endpoint(setup->gpu),
      .memory = setup->memory,
  };
  cache_init(&bank->cache, l2_sets_per_bank(setup->gpu, setup->l2), setup->l2->ways);
  if (setup->sharing) cache_sharing_join(setup->sharing, &bank->cache, setup->index);
  pool_init(&bank->miss_pool, sizeof(struct l2_miss));
  pool_init(&bank->message_pool, sizeof(struct message));
  bank->signals.access = trace_declare(&bank->trace, 2, outcome_names, "access");
  bank->signals.address = trace_declare(&bank->trace, 40, NULL, "address");
  bank->signals.mshrs = trace_declare(&bank->trace, 13, NULL, "mshrs_used");
}

void l2_bank_destroy(struct l2_bank *bank) {
  free(bank->arrivals);
  cache_destroy(&bank->cache);
  pool_destroy(&bank->miss_pool);
  pool_destroy(&bank->message_pool);
}

static uint32_t number_of(const struct message *message) { return (uint32_t)(message->address / LINE_BYTES); }

static uint32_t set_of(const struct l2_bank *bank, uint32_t number) {
  return scatter(quotient(number, &bank->banks), &bank->cache.sets);
}

static struct l2_arrival *arrival_at(const struct l2_bank *bank, uint32_t place) {
  return &bank->arrivals[(bank->first_arrival + place) & (bank->arrival_capacity - 1)];
}

static void grow_arrivals(struct l2_bank *bank) {
  uint32_t capacity = (uint32_t)greater(FIRST_ARRIVAL_CAPACITY, 2 * bank->arrival_capacity);
  struct l2_arrival *arrivals = allocate(capacity, sizeof *arrivals);
  for (uint32_t place = 0; place < bank->arrival_count; place++) arrivals[place] = *arrival_at(bank, place);
  free(bank->arrivals);
  bank->arrivals = arrivals;
  bank->first_arrival = 0;
  bank->arrival_capacity = capacity;
}

void l2_bank_receive(struct l2_bank *bank, struct message *request) {
  if (bank->arrival_count == bank->arrival_capacity) grow_arrivals(bank);
  *arrival_at(bank, bank->arrival_count++) =
      (struct l2_arrival){request, request->cycle, set_of(bank, number_of(request))};
}

// Tags and queued messages together overflow the processor's cache.
__attribute__((always_inline)) static inline void prefetch_arrival(const struct l2_bank *bank, uint32_t place) {
  if (place >= bank->arrival_count) return;
  __builtin_prefetch(arrival_at(bank, place)->message);
  cache_prefetch(&bank->cache, arrival_at(bank, place)->set);
}

static struct cache_request request_of(const struct l2_bank *bank, const struct message *message) {
  uint8_t hint = message->hint ? hint_in_force(&bank->parameters, message->hint) : CACHE_HINT_NONE;
  bool is_from_host = message->source == bank->host_endpoint;  // whose `program` is a core
  uint8_t application = (uint8_t)(is_from_host ? FIRST_HOST_APPLICATION + message->program : APPLICATION_GPU);
  return (struct cache_request){message->source, message->program, hint, application, false};
}

static bool is_atomic(const struct message *message) {
  return message->kind == MESSAGE_PERFORM && ordered_access_is_atomic(message->ordered.access);
}

static bool modifies(const struct message *message) {
  if (message->kind == MESSAGE_PERFORM) return message->ordered.access->operation != ORDERED_LOAD;
  return message->kind == MESSAGE_WRITE || message->kind == MESSAGE_WRITE_BACK;
}

// The link that leads to a line's miss, or the NULL at the end of its chain.
static struct l2_miss **link_to_miss(struct l2_bank *bank, uint32_t number) {
  struct l2_miss **link = &bank->misses[hash_below(number, L2_MISS_BUCKETS)];
  while (*link && (*link)->number != number) link = &(*link)->next;
  return link;
}

static void send_to_dram(struct l2_bank *bank, enum message_kind kind, uint32_t number, uint8_t sectors,
                         uint64_t cycle) {
  struct message *message = pool_take(&bank->message_pool);
  *message = (struct message){
      .address = (uint64_t)number * LINE_BYTES, .source = bank->endpoint, .kind = (uint8_t)kind, .sectors = sectors};
  message_send(&bank->dram, message, cycle);
}

static void write_back(struct l2_bank *bank, uint32_t number, uint8_t dirty, uint64_t cycle) {
  if (!dirty) return;
  bank->write_back_count++;
  bank->counters.write_backs += sector_count(dirty);
  send_to_dram(bank, MESSAGE_WRITE, number, dirty, cycle);
}

// Puts sectors in the cache. If a hint or the policy leaves their line out, the dirty ones go straight to DRAM.
static void install(struct l2_bank *bank, uint32_t number, uint8_t valid, uint8_t dirty,
                    const struct cache_request *request, uint64_t cycle) {
  uint32_t set = set_of(bank, number);
  struct cache_line *line = cache_find_in(&bank->cache, set, number);
  if (!line && bank->parameters.enabled) {
    struct cache_victim victim;
    line = request->hint || bank->may_have_marks
               ? cache_replace(&bank->cache, set, hints_choose_way(bank, set, request, dirty), number, request, &victim)
               : cache_insert_in(&bank->cache, set, number, request, &victim);
    write_back(bank, victim.number, victim.dirty, cycle);
  }
  if (line) {
    line->valid |= valid;
    line->dirty |= dirty;
    if (request->hint) hints_mark(bank, line, request->hint, false);
  } else {
    bank->counters.bypassed_reads += sector_count(valid & ~dirty);
    bank->counters.bypassed_writes += sector_count(dirty);
    write_back(bank, number, dirty, cycle);
  }
}

// A cycle that two accesses share shows the first.
static inline void trace_port(const struct l2_bank *bank, uint64_t time, enum access_outcome outcome) {
  trace_change(&bank->trace, bank->signals.access, (time + (1 << FRACTION_BITS) - 1) >> FRACTION_BITS, outcome);
}

// Returns the last cycle for which the port is held.
static inline uint64_t hold_port(struct l2_bank *bank, uint64_t cycle, uint64_t time, enum access_outcome outcome) {
  uint64_t begin = later(bank->port_free, cycle << FRACTION_BITS);
  bank->port_free = begin + time;
  trace_port(bank, begin, outcome);
  trace_port(bank, bank->port_free, ACCESS_NONE);
  return (bank->port_free - 1) >> FRACTION_BITS;
}

// Passes the data of a request whose sectors are all at hand.
static inline void answer(struct l2_bank *bank, struct message *message, uint64_t cycle, enum access_outcome outcome) {
  uint64_t time = greater(1, sector_count(message->sectors)) * bank->sector_time;
  uint64_t latency = bank->parameters.latency_cycles;
  if (message->kind == MESSAGE_WRITE) {
    uint64_t partial_sectors = sector_count(message->sectors & ~(uint32_t)message->whole_sectors);
    time += partial_sectors * (bank->parameters.partial_write_passes - 1) * bank->sector_time;
  }
  if (is_atomic(message)) {
    uint64_t turns = ordered_access_collisions(message->ordered.access, message->ordered.lanes);
    time = later(time, turns * bank->parameters.atomic_interval_cycles << FRACTION_BITS);
    latency += bank->parameters.atomic_latency_cycles;
  }
  message_reply(&bank->rings, message, hold_port(bank, cycle, time, outcome) + latency);
}

static bool has_room_for_miss(struct l2_bank *bank, uint32_t number, uint8_t needed) {
  if (bank->write_back_count >= bank->parameters.outstanding_writes) return false;
  if (!needed) return true;
  const struct l2_miss *miss = *link_to_miss(bank, number);
  return miss ? miss->waiter_count < bank->parameters.mshr_requests : bank->miss_count < bank->parameters.mshrs;
}

static void await_sectors(struct l2_bank *bank, struct message *message, uint8_t needed, uint64_t cycle) {
  struct cache_request request = request_of(bank, message);
  uint32_t number = number_of(message);
  struct l2_miss **link = link_to_miss(bank, number), *miss = *link;
  if (!miss) {
    miss = *link = pool_take(&bank->miss_pool);
    *miss = (struct l2_miss){.number = number, .request = request};
    bank->miss_count++;
    trace_change(&bank->trace, bank->signals.mshrs, cycle, bank->miss_count);
  }
  // The line is left out only if all who wait for it agree, and is buffered if any of them asks.
  if (miss->request.hint == CACHE_HINT_BYPASS || request.hint == CACHE_HINT_BUFFER) miss->request = request;
  bank->counters.merged_misses += sector_count(needed & miss->pending);
  uint8_t fetched = needed & (uint8_t)~miss->pending;
  miss->pending |= fetched;
  miss->waiter_count++;
  message_queue_push(&miss->waiters, message);
  hold_port(bank, cycle, bank->sector_time, ACCESS_MISS);
  if (fetched) send_to_dram(bank, MESSAGE_READ, number, fetched, cycle);
}

// The bytes change here, hit or miss, so that ordered accesses take effect in order of arrival.
static void perform(const struct l2_bank *bank, struct message *message) {
  message->failed = !sparse_memory_holds(bank->memory, message->address, LINE_BYTES);
  if (message->failed) return;
  uint8_t *line = bank->memory->bytes + message->address;
  if (message->kind == MESSAGE_PERFORM) {
    ordered_access_perform(message->ordered.access, message->ordered.lanes, line);
  } else {
    line_transfer_perform(message->line, message->kind == MESSAGE_WRITE_BACK, line);
  }
}

static void take_request(struct l2_bank *bank, uint64_t cycle) {
  prefetch_arrival(bank, FETCH_AHEAD);
  struct message *message = arrival_at(bank, 0)->message;
  uint32_t number = number_of(message), set = arrival_at(bank, 0)->set;
  struct cache_line *line = cache_find_in(&bank->cache, set, number);
  bool writes = modifies(message), atomic = is_atomic(message);
  uint8_t absent = line ? message->sectors & (uint8_t)~line->valid : message->sectors;
  uint8_t needed = writes && !atomic ? absent & (uint8_t)~message->whole_sectors : absent;
  if (absent && !has_room_for_miss(bank, number, needed)) {
    bank->blocked_since = cycle;
    trace_port(bank, later(bank->port_free, cycle << FRACTION_BITS), ACCESS_BLOCKED);
    return;
  }

  bank->first_arrival++;
  bank->arrival_count--;
  bank->counters.reads += !writes;
  bank->counters.writes += writes && !atomic;
  bank->counters.atomics += atomic;
  bank->counters.hits += sector_count(message->sectors ^ absent);
  bank->counters.wait_cycles += cycle - message->cycle;
  trace_change(&bank->trace, bank->signals.address, cycle, message->address);
  if (message->kind != MESSAGE_READ && message->kind != MESSAGE_WRITE) perform(bank, message);

  struct cache_request request = request_of(bank, message);
  request.lacks_sectors = absent != 0;
  if (bank->cache.sharing) cache_sharing_note(&bank->cache, set, number, &request, cycle);
  if (request.application != APPLICATION_GPU) {
    bank->counters.host_hits += sector_count(message->sectors ^ absent);
    bank->counters.host_misses += sector_count(absent);
  }
  if (line) cache_use(&bank->cache, set, line, &request);
  if (line && (request.hint || line->note)) hints_mark(bank, line, request.hint, !writes && absent != message->sectors);
  if (line && writes) line->dirty |= message->sectors ^ absent;
  if (!absent) {
    answer(bank, message, cycle, ACCESS_HIT);
    return;
  }

  uint8_t overwritten = absent ^ needed;
  bank->counters.misses += sector_count(absent);
  bank->counters.overwritten_misses += sector_count(overwritten);
  if (overwritten) install(bank, number, overwritten, overwritten, &request, cycle);
  if (needed) {
    await_sectors(bank, message, needed, cycle);
  } else {
    answer(bank, message, cycle, ACCESS_MISS);
  }
}

static void fill(struct l2_bank *bank, uint32_t number, uint8_t sectors, uint64_t cycle) {
  struct l2_miss **link = link_to_miss(bank, number), *miss = *link;
  struct message_queue waiters = miss->waiters;
  miss->waiters.head = NULL;
  miss->pending &= (uint8_t)~sectors;
  uint8_t dirty = 0;
  while (waiters.head) {
    struct message *waiter = message_queue_pop(&waiters);
    if (modifies(waiter)) dirty |= waiter->sectors & sectors;
    if (waiter->sectors & miss->pending) {
      message_queue_push(&miss->waiters, waiter);
    } else {
      miss->waiter_count--;
      answer(bank, waiter, cycle, ACCESS_MISS);
    }
  }
  install(bank, number, sectors, dirty, &miss->request, cycle);
  if (miss->pending) return;
  *link = miss->next;
  pool_give_back(&bank->miss_pool, miss);
  bank->miss_count--;
  trace_change(&bank->trace, bank->signals.mshrs, cycle, bank->miss_count);
}

static void take_dram_reply(struct l2_bank *bank, uint64_t cycle) {
  struct message *reply = message_queue_pop(&bank->dram_replies);
  if (bank->blocked_since != NEVER) {
    bank->counters.stall_cycles += cycle - bank->blocked_since;
    bank->blocked_since = NEVER;
    bank->port_free = later(bank->port_free, cycle << FRACTION_BITS);
  }
  if (reply->kind == MESSAGE_READ) {
    fill(bank, number_of(reply), reply->sectors, cycle);
  } else {
    bank->write_back_count--;
  }
  pool_give_back(&bank->message_pool, reply);
}

// Channels answer in an order that depends on the window, so replies for one cycle are put in order of address.
void l2_bank_receive_from_dram(struct l2_bank *bank, struct message *reply) {
  struct message **link = &bank->dram_replies.head;
  while (*link &&
         ((*link)->cycle == reply->cycle ? (*link)->address <= reply->address : (*link)->cycle < reply->cycle)) {
    link = &(*link)->next;
  }
  reply->next = *link;
  *link = reply;
}

void l2_bank_unbuffer(struct l2_bank *bank, uint64_t cycle) {
  bank->unbuffer_cycle = earlier(bank->unbuffer_cycle, cycle);
}

uint64_t l2_bank_run(struct l2_bank *bank, uint64_t start, uint64_t limit) {
  for (uint32_t place = 0; place < FETCH_AHEAD; place++) prefetch_arrival(bank, place);
  for (;;) {
    uint64_t reply_cycle = later(message_queue_next_cycle(&bank->dram_replies), start), request_cycle = NEVER;
    if (bank->arrival_count && bank->blocked_since == NEVER) {
      request_cycle = later(later(arrival_at(bank, 0)->cycle, start), bank->port_free >> FRACTION_BITS);
    }
    if (earlier(reply_cycle, request_cycle) >= limit) return earlier(reply_cycle, request_cycle);
    if (earlier(reply_cycle, request_cycle) >= bank->unbuffer_cycle) {
      hints_unbuffer_all(bank);
      bank->unbuffer_cycle = NEVER;
    }
    if (reply_cycle <= request_cycle) {
      take_dram_reply(bank, reply_cycle);
    } else {
      take_request(bank, request_cycle);
    }
  }
}
