#include "models/dram/dram.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/cycles.h"

DEFINE_PARAMETER_TABLE(dram, DRAM_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(dram, DRAM_COUNTERS);
DEFINE_COUNTER_TABLE(dram_traffic, DRAM_TRAFFIC_COUNTERS);

#define NO_ROW UINT32_MAX

enum bus_state { BUS_IDLE, BUS_READ, BUS_WRITE };
static const char *const bus_names[] = {"idle", "read", "write", NULL};

struct dram_request {
  struct dram_request *next;
  void *access;
  uint64_t arrival;
  uint64_t serial;  // its age
  uint32_t bank, row;
  uint32_t bus_clocks;
  bool write;
};

struct dram_map dram_map_of(const struct dram_parameters *parameters) {
  return (struct dram_map){divisor_of(parameters->channels), (unsigned)__builtin_ctzll(parameters->interleave_bytes)};
}

struct dram_place dram_locate(const struct dram_map *map, uint64_t address) {
  uint32_t piece = (uint32_t)(address >> map->interleave_shift);
  uint64_t offset = address & ((UINT64_C(1) << map->interleave_shift) - 1);
  return (struct dram_place){scatter(piece, &map->channels),
                             (uint64_t)quotient(piece, &map->channels) << map->interleave_shift | offset};
}

void dram_channel_init(struct dram_channel *channel, const struct dram_parameters *parameters,
                       struct dram_listener listener, const struct trace_scope *trace) {
  *channel = (struct dram_channel){
      .parameters = *parameters,
      .listener = listener,
      .bank_count = divisor_of(parameters->banks),
      .row_shift = (unsigned)__builtin_ctzll(parameters->row_bytes),
      .bus_shift = (unsigned)__builtin_ctzll(parameters->bus_bytes),
      .banks = allocate(parameters->banks, sizeof *channel->banks),
      .next_issue = NEVER,
      .trace = *trace,
  };
  for (uint64_t bank = 0; bank < parameters->banks; bank++) {
    uint64_t first_refresh = (bank + 1) * parameters->refresh_interval_clocks / parameters->banks;
    channel->banks[bank].open_row = NO_ROW;
    channel->banks[bank].next_refresh = parameters->refresh_clocks ? first_refresh : NEVER;
  }
  pool_init(&channel->request_pool, sizeof(struct dram_request));
  channel->signals.bus = trace_declare(trace, 2, bus_names, "bus");
  channel->signals.bank = trace_declare(trace, 6, NULL, "bank");
  channel->signals.row = trace_declare(trace, 32, NULL, "row");
  channel->signals.queued = trace_declare(trace, 24, NULL, "queued");
}

void dram_channel_destroy(struct dram_channel *channel) {
  free(channel->banks);
  pool_destroy(&channel->request_pool);
}

static void push(struct dram_queue *queue, struct dram_request *request) {
  request->next = NULL;
  *(queue->head ? &queue->tail->next : &queue->head) = request;
  queue->tail = request;
}

static struct dram_request *pop(struct dram_queue *queue) {
  struct dram_request *request = queue->head;
  queue->head = request->next;
  return request;
}

void dram_channel_accept(struct dram_channel *channel, void *access, uint64_t clock, uint64_t address, uint32_t bytes,
                         bool write) {
  uint32_t row_of_channel = (uint32_t)(address >> channel->row_shift);
  struct dram_request *request = pool_take(&channel->request_pool);
  *request = (struct dram_request){
      .access = access,
      .arrival = clock,
      .serial = channel->accepted++,
      .bank = scatter(row_of_channel, &channel->bank_count),
      .row = quotient(row_of_channel, &channel->bank_count),
      .bus_clocks = ((bytes - 1) >> channel->bus_shift) + 1,
      .write = write,
  };
  push(&channel->arrivals, request);
}

// Moves the oldest request for the open row to the front. Returns whether it overtook any.
static bool promote_row_hit(struct dram_bank *bank, uint32_t lookahead) {
  struct dram_request *before = bank->requests.head;
  if (before->row == bank->open_row) return false;
  for (uint32_t seen = 1; seen < lookahead && before->next; seen++, before = before->next) {
    struct dram_request *hit = before->next;
    if (hit->row != bank->open_row) continue;
    before->next = hit->next;
    if (!hit->next) bank->requests.tail = before;
    hit->next = bank->requests.head;
    bank->requests.head = hit;
    return true;
  }
  return false;
}

// Allows for the latest refresh that was due by a clock, which closed the row. Returns when the bank is free again.
static uint64_t refresh(const struct dram_parameters *timing, struct dram_bank *bank, uint64_t clock) {
  uint64_t due = clock - (clock - bank->next_refresh) % timing->refresh_interval_clocks;
  bank->next_refresh = due + timing->refresh_interval_clocks;
  bank->open_row = NO_ROW;
  return later(clock, later(due, bank->may_close) + timing->refresh_clocks);
}

static void prepare(struct dram_channel *channel, struct dram_bank *bank, uint64_t clock) {
  const struct dram_parameters *timing = &channel->parameters;
  if (clock >= bank->next_refresh) clock = refresh(timing, bank, clock);
  bool overtook = bank->overtakes < timing->most_overtakes && promote_row_hit(bank, timing->lookahead);
  bank->overtakes = overtook ? bank->overtakes + 1 : 0;
  uint32_t row = bank->requests.head->row;
  if (row == bank->open_row) {
    channel->counters.row_hits++;
    bank->ready = clock;
    return;
  }
  channel->counters.row_misses++;
  uint64_t activation = bank->open_row == NO_ROW ? clock : later(clock, bank->may_close) + timing->rp_clocks;
  bank->open_row = row;
  bank->ready = activation + timing->rcd_clocks;
  bank->may_close = activation + timing->ras_clocks;
}

static void admit(struct dram_channel *channel) {
  struct dram_request *request = pop(&channel->arrivals);
  struct dram_bank *bank = &channel->banks[request->bank];
  push(&bank->requests, request);
  channel->queued++;
  trace_change(&channel->trace, channel->signals.queued, request->arrival, channel->queued);
  if (bank->requests.head != request) return;
  channel->busy_banks |= UINT64_C(1) << request->bank;
  prepare(channel, bank, request->arrival);
  channel->next_issue = earlier(channel->next_issue, later(channel->bus_free, bank->ready));
}

// Among the banks that are ready, of which there is at least one.
static struct dram_bank *choose_bank(struct dram_channel *channel, uint64_t clock) {
  // An age and a bank's number in one word, so that taking the least needs no branch.
  enum { BANK_LIMIT = 64 };
  uint64_t oldest = NEVER, oldest_in_direction = NEVER;
  for (uint64_t busy = channel->busy_banks; busy; busy &= busy - 1) {
    const struct dram_bank *bank = &channel->banks[__builtin_ctzll(busy)];
    const struct dram_request *request = bank->requests.head;
    uint64_t rank = (request->serial * BANK_LIMIT + request->bank) | -(uint64_t)(bank->ready > clock);
    oldest = earlier(oldest, rank);
    oldest_in_direction = earlier(oldest_in_direction, rank | -(uint64_t)(request->write != channel->writing));
  }
  bool overtakes = oldest_in_direction != NEVER && oldest_in_direction != oldest &&
                   channel->overtakes < channel->parameters.most_overtakes;
  channel->overtakes = overtakes ? channel->overtakes + 1 : 0;
  return &channel->banks[(overtakes ? oldest_in_direction : oldest) % BANK_LIMIT];
}

static uint64_t earliest_ready(const struct dram_channel *channel) {
  uint64_t ready = NEVER;
  for (uint64_t busy = channel->busy_banks; busy; busy &= busy - 1) {
    ready = earlier(ready, channel->banks[__builtin_ctzll(busy)].ready);
  }
  return ready;
}

static void trace_transfer(const struct dram_channel *channel, const struct dram_request *request, uint64_t done) {
  uint64_t first_data = done - request->bus_clocks;
  trace_change(&channel->trace, channel->signals.bus, first_data, request->write ? BUS_WRITE : BUS_READ);
  trace_change(&channel->trace, channel->signals.bus, done, BUS_IDLE);
  trace_change(&channel->trace, channel->signals.bank, first_data, request->bank);
  trace_change(&channel->trace, channel->signals.row, first_data, request->row);
}

static void issue(struct dram_channel *channel) {
  const struct dram_parameters *timing = &channel->parameters;
  uint64_t clock = channel->next_issue;
  struct dram_bank *bank = choose_bank(channel, clock);
  struct dram_request *request = pop(&bank->requests);
  channel->queued--;
  trace_change(&channel->trace, channel->signals.queued, clock, channel->queued);

  if (request->write != channel->writing) clock = later(clock, channel->bus_free + timing->turnaround_clocks);
  channel->writing = request->write;
  channel->bus_free = clock + request->bus_clocks;
  uint64_t done = channel->bus_free + timing->cl_clocks;
  bank->may_close = later(bank->may_close, request->write ? done + timing->wr_clocks : channel->bus_free);
  channel->counters.busy_clocks += request->bus_clocks;
  channel->counters.wait_clocks += clock - request->arrival;
  trace_transfer(channel, request, done);

  if (bank->requests.head) {
    prepare(channel, bank, clock);
  } else {
    channel->busy_banks &= ~(UINT64_C(1) << request->bank);
  }
  channel->next_issue = later(channel->bus_free, earliest_ready(channel));
  channel->listener.done(channel->listener.context, request->access, done);
  pool_give_back(&channel->request_pool, request);
}

uint64_t dram_channel_run(struct dram_channel *channel, uint64_t limit) {
  for (;;) {
    uint64_t arrival = channel->arrivals.head ? channel->arrivals.head->arrival : NEVER;
    uint64_t next = earlier(arrival, channel->next_issue);
    if (next >= limit) return next;
    if (channel->arrivals.head && arrival == next) {
      admit(channel);
    } else {
      issue(channel);
    }
  }
}
