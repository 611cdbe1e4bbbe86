#include "models/mutex/nodes.h"

#include <stdlib.h>

#include "models/common/allocate.h"

enum event_kind {
  REQUEST_LEAVES,  // its SM's stop
  RELEASE_LEAVES,
  REQUEST_ARRIVES,  // at its responder
  RELEASE_ARRIVES,
  TOKEN_ARRIVES,
  MARK_UPDATE_ARRIVES,
  RELEASE_UPDATE_ARRIVES,
};

// Within a cycle: the SMs' messages by SM, then the other kinds in their order above. So a request can use the token
// in the cycle in which it arrives, but an update counts only from the next.
enum { FIRST_KIND_RANK = 1 << (MUTEX_EVENT_RANK_BITS - 1) };

enum { OWNER_SIGNAL_BITS = 11, TOKEN_SIGNAL_BITS = 8, EPOCH_SIGNAL_BITS = 32 };

static void init_tokens(struct mutex_nodes *nodes) {
  const struct rings *rings = nodes->setup.rings;
  const struct trace_scope *trace = &nodes->setup.trace;
  nodes->tokens = allocate(nodes->groups, sizeof *nodes->tokens);
  for (uint32_t group = 0; group < nodes->groups; group++) {
    struct token *token = &nodes->tokens[group];
    token->nodes = nodes->group_nodes;
    token->period_cycles = (uint32_t)greater(rings->columns * rings->parameters.hop_cycles, token->nodes);
    token->position_signal = trace_declare(trace, TOKEN_SIGNAL_BITS, NULL, "ring%u.token", group);
    token->busy_signal = trace_declare(trace, 1, NULL, "ring%u.busy", group);
  }
}

void mutex_nodes_init(struct mutex_nodes *nodes, const struct mutex_nodes_setup *setup) {
  const struct rings *rings = setup->rings;
  enum mutex_keepers keepers = setup->protocol->keepers;
  uint32_t mutexes = setup->parameters.mutexes;
  uint32_t group_nodes = keepers == KEPT_BY_ALL ? rings->stops : keepers == KEPT_BY_ROW ? rings->columns : 1;
  *nodes = (struct mutex_nodes){
      .setup = *setup,
      .groups = rings->stops / group_nodes,
      .group_nodes = group_nodes,
      .entries = allocate((size_t)mutexes * group_nodes, sizeof *nodes->entries),
      .unmarked = allocate(rings->stops, sizeof *nodes->unmarked),
      .arrivals = allocate(rings->stops, sizeof *nodes->arrivals),
      .owner_signals = allocate(mutexes, sizeof *nodes->owner_signals),
  };
  if (keepers != KEPT_BY_HOME) init_tokens(nodes);
  if (setup->protocol->speculates) nodes->epoch_signal = trace_declare(&setup->trace, EPOCH_SIGNAL_BITS, NULL, "epoch");
  for (uint32_t mutex = 0; mutex < mutexes; mutex++) {
    nodes->owner_signals[mutex] = trace_declare(&setup->trace, OWNER_SIGNAL_BITS, NULL, "owners.mutex%u", mutex);
  }
}

void mutex_nodes_destroy(struct mutex_nodes *nodes) {
  free(nodes->entries);
  free(nodes->unmarked);
  free(nodes->tokens);
  free(nodes->arrivals);
  free(nodes->owner_signals);
  mutex_events_destroy(&nodes->events);
}

static uint32_t stop_of_sender(const struct mutex_nodes *nodes, const struct message *message) {
  return nodes->setup.rings->endpoints[message->source].stop;
}

static struct mutex_entry *entry_at(const struct mutex_nodes *nodes, uint32_t stop, uint32_t mutex) {
  return &nodes->entries[(size_t)mutex * nodes->group_nodes + stop % nodes->group_nodes];
}

static void schedule(struct mutex_nodes *nodes, enum event_kind kind, uint32_t stop, uint32_t mutex,
                     struct message *request, uint64_t cycle) {
  struct mutex_event event = {.request = request, .mutex = mutex, .stop = (uint16_t)stop, .kind = (uint8_t)kind};
  mutex_events_add(&nodes->events, event, cycle, FIRST_KIND_RANK + kind);
}

void mutex_nodes_receive(struct mutex_nodes *nodes, struct message *message) {
  bool acquires = message->kind == MESSAGE_ACQUIRE;
  struct mutex_event event = {.request = acquires ? message : NULL,
                              .mutex = message->mutex.number,
                              .stop = (uint16_t)stop_of_sender(nodes, message),
                              .kind = acquires ? REQUEST_LEAVES : RELEASE_LEAVES};
  mutex_events_add(&nodes->events, event, message->cycle, message->source);
}

// Returns when the message arrives.
static uint64_t send(struct mutex_nodes *nodes, uint32_t from, uint32_t to, uint64_t cycle) {
  nodes->counters.messages++;
  return rings_carry_mutex_message(nodes->setup.rings, from, to, cycle);
}

static void send_to_responder(struct mutex_nodes *nodes, const struct mutex_event *event, enum event_kind arrival,
                              uint64_t cycle) {
  uint32_t responder = event->mutex % nodes->groups * nodes->group_nodes + event->stop % nodes->group_nodes;
  schedule(nodes, arrival, responder, event->mutex, event->request, send(nodes, event->stop, responder, cycle));
}

// Tells the other nodes of a stop's group. Returns when the last of them hears.
static uint64_t broadcast(struct mutex_nodes *nodes, enum event_kind update, uint32_t from, uint32_t mutex,
                          uint64_t cycle) {
  if (nodes->group_nodes == 1) return cycle;
  nodes->counters.messages++;
  nodes->counters.updates++;
  rings_broadcast_mutex_message(nodes->setup.rings, from, nodes->groups == 1, cycle, nodes->arrivals);
  uint64_t last_cycle = cycle;
  for (uint32_t first = from - from % nodes->group_nodes, to = first; to < first + nodes->group_nodes; to++) {
    if (to == from) continue;
    schedule(nodes, update, to, mutex, NULL, nodes->arrivals[to]);
    last_cycle = later(last_cycle, nodes->arrivals[to]);
  }
  return last_cycle;
}

// The counts wrap, so they are compared by their difference.
static void grant_if_due(struct mutex_nodes *nodes, uint32_t stop, uint32_t mutex, uint64_t cycle) {
  struct mutex_entry *entry = entry_at(nodes, stop, mutex);
  while (entry->ticketed.head && (int32_t)(entry->releases - entry->ticketed.head->mutex.ticket) >= 0) {
    struct message *request = message_queue_pop(&entry->ticketed);
    request->mutex.is_mature = mutex_epoch(&nodes->setup.parameters, cycle) >= entry->mature_epoch;
    trace_change(&nodes->setup.trace, nodes->owner_signals[mutex], cycle, request->source + 1u);
    message_reply(&nodes->setup.grants, request, send(nodes, stop, stop_of_sender(nodes, request), cycle));
  }
}

// Returns when the last node hears of it.
static uint64_t mark(struct mutex_nodes *nodes, uint32_t stop, struct message *request, uint64_t cycle) {
  uint32_t mutex = request->mutex.number;
  struct mutex_entry *entry = entry_at(nodes, stop, mutex);
  request->mutex.ticket = entry->marks++;
  request->cycle = cycle;
  message_queue_push(&entry->ticketed, request);
  grant_if_due(nodes, stop, mutex, cycle);
  return broadcast(nodes, MARK_UPDATE_ARRIVES, stop, mutex, cycle);
}

static void note_release(struct mutex_nodes *nodes, uint32_t stop, uint32_t mutex, uint64_t cycle) {
  struct mutex_entry *entry = entry_at(nodes, stop, mutex);
  entry->releases++;
  entry->mature_epoch = mutex_epoch(&nodes->setup.parameters, cycle) + 1;
  grant_if_due(nodes, stop, mutex, cycle);
}

static uint64_t next_turn(const struct mutex_nodes *nodes, uint32_t stop, uint64_t cycle) {
  return token_turn(&nodes->tokens[stop / nodes->group_nodes], stop % nodes->group_nodes, cycle);
}

static void take_request(struct mutex_nodes *nodes, uint32_t stop, struct message *request, uint64_t cycle) {
  if (!nodes->tokens) {
    mark(nodes, stop, request, cycle);
    return;
  }
  if (!nodes->unmarked[stop].head) schedule(nodes, TOKEN_ARRIVES, stop, 0, NULL, next_turn(nodes, stop, cycle));
  request->cycle = cycle;
  message_queue_push(&nodes->unmarked[stop], request);
}

static void trace_token_before(const struct mutex_nodes *nodes, struct token *token, uint64_t limit) {
  if (!token->position_signal) return;
  for (uint64_t cycle = later(token->traced_cycle, token->quiet_cycle); cycle < limit; cycle++) {
    trace_record(&nodes->setup.trace, token->position_signal, cycle, token_position(token, cycle));
  }
  token->traced_cycle = limit;
}

// A node marks all that it has waiting. The token comes late if the wire has been high since the turn was foreseen.
static void take_turn(struct mutex_nodes *nodes, uint32_t stop, uint64_t cycle) {
  uint64_t turn_cycle = next_turn(nodes, stop, cycle), last_cycle = cycle;
  if (turn_cycle != cycle) {
    schedule(nodes, TOKEN_ARRIVES, stop, 0, NULL, turn_cycle);
    return;
  }
  while (nodes->unmarked[stop].head) {
    last_cycle = later(last_cycle, mark(nodes, stop, message_queue_pop(&nodes->unmarked[stop]), cycle));
  }
  if (!nodes->setup.parameters.busy_wire || last_cycle == cycle) return;

  struct token *token = &nodes->tokens[stop / nodes->group_nodes];
  trace_token_before(nodes, token, cycle + 1);
  token_halt(token, cycle, last_cycle);
  nodes->counters.busy_cycles += last_cycle - cycle;
  trace_change(&nodes->setup.trace, token->busy_signal, cycle, 1);
  trace_change(&nodes->setup.trace, token->busy_signal, token->quiet_cycle, 0);
}

static void handle(struct mutex_nodes *nodes, const struct mutex_event *event, uint64_t cycle) {
  switch ((enum event_kind)event->kind) {
  case REQUEST_LEAVES:
    nodes->unreleased++;
    send_to_responder(nodes, event, REQUEST_ARRIVES, cycle);
    break;
  case RELEASE_LEAVES: send_to_responder(nodes, event, RELEASE_ARRIVES, cycle); break;
  case REQUEST_ARRIVES: take_request(nodes, event->stop, event->request, cycle); break;
  case RELEASE_ARRIVES:
    nodes->unreleased--;
    trace_change(&nodes->setup.trace, nodes->owner_signals[event->mutex], cycle, 0);
    note_release(nodes, event->stop, event->mutex, cycle);
    broadcast(nodes, RELEASE_UPDATE_ARRIVES, event->stop, event->mutex, cycle);
    break;
  case TOKEN_ARRIVES: take_turn(nodes, event->stop, cycle); break;
  case MARK_UPDATE_ARRIVES: entry_at(nodes, event->stop, event->mutex)->marks++; break;
  case RELEASE_UPDATE_ARRIVES: note_release(nodes, event->stop, event->mutex, cycle); break;
  }
}

static void trace_epochs(const struct mutex_nodes *nodes, uint64_t start, uint64_t limit) {
  const struct mutex_parameters *parameters = &nodes->setup.parameters;
  for (uint64_t cycle = start; nodes->epoch_signal && cycle < limit;) {
    uint64_t epoch = mutex_epoch(parameters, cycle);
    trace_record(&nodes->setup.trace, nodes->epoch_signal, cycle, (uint32_t)epoch);
    cycle = (epoch + 1) * parameters->epoch_cycles;
  }
}

uint64_t mutex_nodes_run(struct mutex_nodes *nodes, uint64_t start, uint64_t limit) {
  uint32_t tokens = nodes->tokens ? nodes->groups : 0;
  link_table_forget_before(&nodes->setup.rings->mutex_links, start);
  for (uint32_t group = 0; group < tokens; group++) nodes->tokens[group].traced_cycle = start;
  for (uint64_t cycle = 0; (cycle = mutex_events_next_cycle(&nodes->events)) < limit;) {
    struct mutex_event event = mutex_events_take(&nodes->events);
    handle(nodes, &event, cycle);
  }
  for (uint32_t group = 0; group < tokens; group++) trace_token_before(nodes, &nodes->tokens[group], limit);
  trace_epochs(nodes, start, limit);
  // While a mutex is in use they run in every window, traced or not, so that the tokens can be drawn without a gap.
  return nodes->unreleased ? limit : mutex_events_next_cycle(&nodes->events);
}
