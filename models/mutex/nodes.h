// The mutex nodes, one at each stop of the rings. They take the SMs' acquires and releases, and answer with grants.
//
// A mutex's entry is kept by one group of nodes: all of them, a row, or a single home. A request travels to the node of
// that group which is nearest, its responder. Each node of a group has its own copy of the entry, and learns of the
// others' marks and releases only from updates that cross the rings. So it marks only when it has the group's token
// and the busy wire is low. A mark takes a ticket, and tickets are granted in order, so nobody starves.
//
// All the nodes run together, in order of cycle, after the SMs. An SM's message reaches its stop at once, and the
// rings' fixed latency is charged on the grant's way off them.
//
// Not modelled: the time to read a table, and limits on the requests that a node holds.
#pragma once

#include "models/mutex/events.h"
#include "models/mutex/mutex.h"
#include "models/mutex/token.h"
#include "models/ring/ring.h"

struct mutex_nodes_setup {
  struct mutex_parameters parameters;
  const struct mutex_protocol *protocol;
  struct rings *rings;         // whose links carry the messages between nodes
  struct message_port grants;  // takes each at the cycle in which it reaches its SM's stop
  struct trace_scope trace;
};

// One node's view of one mutex. It is free when every ticket has been released.
struct mutex_entry {
  uint32_t marks, releases;
  uint64_t mature_epoch;          // the one after that in which the latest release arrived
  struct message_queue ticketed;  // this node's requests that wait for their ticket's turn
};

struct mutex_nodes {
  struct mutex_nodes_setup setup;
  uint32_t groups, group_nodes;    // a group's nodes are at consecutive stops
  struct mutex_entry *entries;     // by mutex, then by node of its group
  struct message_queue *unmarked;  // by stop: the requests that wait for the token
  struct token *tokens;            // by group; NULL if mutexes have homes
  uint64_t *arrivals;              // by stop: when the latest update reaches it
  uint64_t unreleased;             // acquires whose release has yet to reach a responder
  struct mutex_events events;
  struct mutex_counters counters;
  trace_signal epoch_signal, *owner_signals;
};

void mutex_nodes_init(struct mutex_nodes *nodes, const struct mutex_nodes_setup *setup);
void mutex_nodes_destroy(struct mutex_nodes *nodes);

// Takes a MESSAGE_ACQUIRE or a MESSAGE_RELEASE ahead of its cycle, at which the nodes must then run.
void mutex_nodes_receive(struct mutex_nodes *nodes, struct message *message);

// Every message that leaves an SM before `limit` must have come. Returns the next cycle with work, or NEVER.
uint64_t mutex_nodes_run(struct mutex_nodes *nodes, uint64_t start, uint64_t limit);
