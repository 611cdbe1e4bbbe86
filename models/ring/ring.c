#include "models/ring/ring.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"

DEFINE_PARAMETER_TABLE(ring, RING_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(ring, RING_COUNTERS);

enum { LINK_SIGNAL_BITS = 13 };

static uint32_t first_link(const struct rings *rings, enum ring_class traffic) { return 2 * traffic * rings->stops; }

static uint16_t *route_between(const struct rings *rings, uint32_t from, uint32_t to) {
  return &rings->routes[(size_t)(from * rings->stops + to) * rings->route_stride];
}

static void lay_route(struct rings *rings, uint32_t from, uint32_t to) {
  uint16_t *route = route_between(rings, from, to);
  uint32_t columns = rings->columns, row = from / columns, column = from % columns;
  for (; column != to % columns; column = (column + 1) % columns)
    route[++route[0]] = (uint16_t)(row * columns + column);
  for (; row != to / columns; row = (row + 1) % rings->rows) {
    route[++route[0]] = (uint16_t)(rings->stops + row * columns + column);
  }
}

// Of one class of traffic, whose links start at `first`.
static void declare_signals(const struct rings *rings, struct link_table *links, uint32_t first, const char *name) {
  for (uint32_t stop = 0; stop < rings->stops; stop++) {
    uint32_t row = stop / rings->columns, column = stop % rings->columns;
    if (rings->columns > 1) {
      link_table_watch(links, first + stop,
                       trace_declare(&links->trace, LINK_SIGNAL_BITS, NULL, "%s.row%u.link%u", name, row, column));
    }
    if (rings->rows > 1) {
      link_table_watch(links, first + rings->stops + stop,
                       trace_declare(&links->trace, LINK_SIGNAL_BITS, NULL, "%s.column%u.link%u", name, column, row));
    }
  }
}

void rings_init(struct rings *rings, const struct gpu_parameters *gpu, const struct ring_parameters *parameters,
                enum simulation_mode mode, const struct trace_scope *trace) {
  uint32_t fillable = (uint32_t)greater(gpu->sms, gpu->banks);
  uint32_t columns = (uint32_t)lesser(parameters->columns, fillable);
  uint32_t rows = (uint32_t)lesser(parameters->rows, divide_rounding_up(fillable, columns));
  uint32_t stops = columns * rows, route_stride = columns + rows - 1;
  *rings = (struct rings){
      .parameters = *parameters,
      .mode = mode,
      .columns = columns,
      .rows = rows,
      .stops = stops,
      .endpoints = allocate(host_endpoint(gpu) + 1u, sizeof *rings->endpoints),
      .routes = allocate((size_t)stops * stops * route_stride, sizeof *rings->routes),
      .route_stride = route_stride,
  };
  link_table_init(&rings->links, first_link(rings, RING_CLASSES), (uint32_t)parameters->link_bytes, trace);
  timetable_init(&rings->departures, host_endpoint(gpu) + 1u);
  timetable_init(&rings->arrivals, 1);

  for (uint32_t sm = 0; sm < gpu->sms; sm++) rings->endpoints[sm_endpoint(sm)].stop = sm % stops;
  for (uint32_t bank = 0; bank < gpu->banks; bank++) rings->endpoints[bank_endpoint(gpu, bank)].stop = bank % stops;
  rings->endpoints[gmmu_endpoint(gpu)].stop = 0;
  rings->endpoints[hub_endpoint(gpu)].stop = stops - 1;
  rings->endpoints[host_endpoint(gpu)].stop = stops / 2;
  for (uint32_t endpoint = 0; endpoint <= host_endpoint(gpu); endpoint++) {
    uint64_t port_bytes = endpoint == hub_endpoint(gpu) ? parameters->hub_port_bytes : parameters->port_bytes;
    rings->endpoints[endpoint].port_shift = (unsigned)__builtin_ctzll(port_bytes);
  }
  for (uint32_t from = 0; from < stops; from++) {
    for (uint32_t to = 0; to < stops; to++) lay_route(rings, from, to);
  }
  static const char *const class_names[RING_CLASSES] = {"requests", "replies", "translations"};
  for (enum ring_class traffic = 0; traffic < RING_CLASSES; traffic++) {
    declare_signals(rings, &rings->links, first_link(rings, traffic), class_names[traffic]);
  }
}

void rings_destroy(struct rings *rings) {
  free(rings->endpoints);
  free(rings->routes);
  link_table_destroy(&rings->links);
  link_table_destroy(&rings->mutex_links);
  timetable_destroy(&rings->departures);
  timetable_destroy(&rings->arrivals);
}

void rings_connect(struct rings *rings, uint16_t endpoint, struct message_port receiver) {
  rings->endpoints[endpoint].receiver = receiver;
}

static uint32_t ordered_bytes(const struct message *message) {
  const struct ordered_access *access = message->ordered.access;
  uint32_t lanes = (uint32_t)__builtin_popcountll(message->ordered.lanes);
  if (message->is_reply) return access->returns_values ? lanes * access->bytes : 0;
  uint32_t operands = access->operation == ORDERED_LOAD ? 0 : access->operation == ORDERED_COMPARE_AND_SWAP ? 2 : 1;
  return lanes * ((uint32_t)sizeof access->offset[0] + operands * access->bytes);
}

static inline uint32_t bytes_of(const struct message *message) {
  if (message->kind == MESSAGE_READ || message->kind == MESSAGE_WRITE) {
    uint32_t carries_data = message->is_reply == (message->kind == MESSAGE_READ);
    return RING_HEADER_BYTES + carries_data * sector_count(message->sectors) * SECTOR_BYTES;
  }
  if (message->kind == MESSAGE_PERFORM) return RING_HEADER_BYTES + ordered_bytes(message);
  if (message->kind == (message->is_reply ? MESSAGE_FETCH : MESSAGE_WRITE_BACK)) {
    return RING_HEADER_BYTES + sector_count(message->sectors) * SECTOR_BYTES;
  }
  return RING_HEADER_BYTES + (message->kind == MESSAGE_TRANSLATE ? (uint32_t)sizeof message->translation.entry : 0);
}

uint32_t ring_message_bytes(const struct message *message) { return bytes_of(message); }

static enum ring_class class_of(const struct message *message) {
  if (message->kind >= MESSAGE_TRANSLATE && message->kind <= MESSAGE_CANCEL_FAULT) return RING_TRANSLATIONS;
  return message->is_reply ? RING_REPLIES : RING_REQUESTS;
}

// A port serves messages in order. Returns the cycle that carries the last byte.
static uint64_t pass_port(uint64_t *free_at, unsigned port_shift, uint64_t cycle, uint32_t bytes) {
  *free_at = later(*free_at, cycle << port_shift) + bytes;
  return (*free_at - 1) >> port_shift;
}

// Returns when the message reaches its receiver's stop.
static uint64_t reserve_path(struct rings *rings, const struct message *message, uint64_t departure) {
  struct ring_endpoint *from = &rings->endpoints[message->source], *to = &rings->endpoints[message->destination];
  enum ring_class traffic = class_of(message);
  uint32_t bytes = bytes_of(message), hop_cycles = rings->parameters.hop_cycles, links = first_link(rings, traffic);
  const uint16_t *route = route_between(rings, from->stop, to->stop);
  uint32_t hops = route[0];

  uint64_t cycle = pass_port(&from->entry_free[traffic], from->port_shift, departure, bytes);
  for (uint32_t hop = 1; hop <= hops; hop++) {
    cycle = link_table_reserve(&rings->links, links + route[hop], cycle, bytes) + hop_cycles;
  }

  rings->counters.messages++;
  rings->counters.bytes += bytes;
  rings->counters.hops += hops;
  rings->counters.wait_cycles += cycle - departure - (uint64_t)hops * hop_cycles;
  return cycle;
}

static void deliver(struct rings *rings, struct message *message, uint64_t at_stop) {
  struct ring_endpoint *to = &rings->endpoints[message->destination];
  uint64_t cycle = pass_port(&to->exit_free[class_of(message)], to->port_shift, at_stop, bytes_of(message));
  rings->counters.wait_cycles += cycle - at_stop;
  message_send(&to->receiver, message, cycle + rings->parameters.latency_cycles);
}

void rings_pass_untimed(struct rings *rings, struct message *message) {
  const struct ring_endpoint *from = &rings->endpoints[message->source], *to = &rings->endpoints[message->destination];
  uint64_t hops = route_between(rings, from->stop, to->stop)[0];
  uint64_t latency = hops * rings->parameters.hop_cycles + rings->parameters.latency_cycles;
  message_send(&to->receiver, message, message->cycle + latency);
}

// The fixed latency is all charged at the end, so a message that reaches its last stop in this window arrives after it.
// Holding messages until then lets the receivers' ports serve them in order of arrival.
static void deliver_before(struct rings *rings, uint64_t limit) {
  size_t count = timetable_take(&rings->arrivals, limit);
  for (size_t index = 0; index < count; index++) {
    deliver(rings, timetable_due(&rings->arrivals, index, count), rings->arrivals.due[index].key);
  }
}

uint64_t rings_run(struct rings *rings, uint64_t start, uint64_t limit) {
  link_table_forget_before(&rings->links, start);
  size_t count = timetable_take(&rings->departures, limit);
  for (size_t index = 0; index < count; index++) {
    struct message *message = timetable_due(&rings->departures, index, count);
    timetable_add(&rings->arrivals, message, reserve_path(rings, message, later(message->cycle, start)), 0);
  }
  deliver_before(rings, limit);
  return earlier(rings->departures.next_cycle, rings->arrivals.next_cycle);
}

void rings_connect_mutex_nodes(struct rings *rings, struct message_port nodes) {
  rings->mutex_nodes = nodes;
  link_table_init(&rings->mutex_links, 2 * rings->stops, (uint32_t)rings->parameters.mutex_link_bytes,
                  &rings->links.trace);
  declare_signals(rings, &rings->mutex_links, 0, "mutexes");
}

static void count_mutex_message(struct rings *rings) {
  rings->counters.messages++;
  rings->counters.bytes += RING_HEADER_BYTES;
}

// Returns when the message reaches the next stop.
static uint64_t cross_mutex_link(struct rings *rings, uint32_t link, uint64_t cycle) {
  uint64_t slot = link_table_reserve(&rings->mutex_links, link, cycle, RING_HEADER_BYTES);
  rings->counters.hops++;
  rings->counters.wait_cycles += slot - cycle;
  return slot + rings->parameters.hop_cycles;
}

uint64_t rings_carry_mutex_message(struct rings *rings, uint32_t from, uint32_t to, uint64_t cycle) {
  const uint16_t *route = route_between(rings, from, to);
  count_mutex_message(rings);
  for (uint32_t hop = 1; hop <= route[0]; hop++) cycle = cross_mutex_link(rings, route[hop], cycle);
  return cycle;
}

void rings_broadcast_mutex_message(struct rings *rings, uint32_t from, bool whole_grid, uint64_t cycle,
                                   uint64_t *arrivals) {
  uint32_t columns = rings->columns, row_start = from - from % columns;
  count_mutex_message(rings);
  for (uint32_t visited = 1, stop = from; visited <= columns; visited++) {
    arrivals[stop] = cycle;
    for (uint32_t row = 1, above = stop; whole_grid && row < rings->rows; row++) {
      uint32_t below = (above + columns) % rings->stops;
      arrivals[below] = cross_mutex_link(rings, rings->stops + above, arrivals[above]);
      above = below;
    }
    if (visited < columns) cycle = cross_mutex_link(rings, stop, cycle);
    stop = row_start + (stop + 1) % columns;
  }
}

void rings_deliver_grant(struct rings *rings, struct message *grant) {
  message_send(&rings->endpoints[grant->destination].receiver, grant, grant->cycle + rings->parameters.latency_cycles);
}
