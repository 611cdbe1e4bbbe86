// The rings: a grid of stops, with a one-way ring through each row and each column.
//
// A message passes its sender's port, goes round the sender's row to the receiver's column, round that column, and
// through the receiver's port. It reserves every link of the way when it is injected, and crosses each link whole
// before it takes the next. Each class of traffic has ports and links of its own. Mutex messages are a class that
// passes no port: they run between the mutex nodes at the stops.
//
// Not modelled: the size of the stops' buffers. What bounds the traffic is the senders' outstanding requests.
#pragma once

#include "models/common/counter.h"
#include "models/common/cycles.h"
#include "models/gpu/shape.h"
#include "models/message/message.h"
#include "models/message/timetable.h"
#include "models/ring/link_table.h"

// clang-format off
#define RING_PARAMETERS(X) \
  X(COUNT, columns, "gpu.rings.columns", 4, RANGE(1, 16), \
    "Stops round a row; fewer if SMs and banks cannot fill them") \
  X(COUNT, rows, "gpu.rings.rows", 4, RANGE(1, 16), "Stops round a column; fewer if SMs and banks cannot fill them") \
  X(CYCLES, latency_cycles, "gpu.rings.latency_cycles", 64, RANGE(1, 10000), \
    "What every message takes to get on and off the rings; the longer it is, the faster `at` runs") \
  X(CYCLES, hop_cycles, "gpu.rings.hop_cycles", 4, RANGE(1, 1000), "From one stop to the next") \
  X(BYTES, link_bytes, "gpu.rings.link_width", 512, RANGE(8, LINK_TABLE_MAX_WIDTH), \
    "What a link carries each cycle, for each class of traffic") \
  X(BYTES, mutex_link_bytes, "gpu.rings.mutex_link_width", 8, RANGE(1, LINK_TABLE_MAX_WIDTH), \
    "What a link carries each cycle of mutex messages, which take 8 bytes each") \
  X(BYTES, port_bytes, "gpu.rings.port_width", 64, POWERS_OF_TWO(8, 4096), \
    "What an SM, a bank or the GMMU sends, and receives, each cycle, for each class of traffic") \
  X(BYTES, hub_port_bytes, "gpu.rings.hub_port_width", 512, POWERS_OF_TWO(8, 4096), \
    "What the hub, which serves the copy engines, sends, and receives, each cycle, for each class of traffic")

#define RING_COUNTERS(X) \
  X(messages, "gpu.rings.messages", "messages", AT_ONLY, "Requests and replies put on the rings") \
  X(bytes, "gpu.rings.bytes", "bytes", AT_ONLY, "Headers and data put on the rings") \
  X(hops, "gpu.rings.hops", "hops", AT_ONLY, "Links that messages crossed") \
  X(wait_cycles, "gpu.rings.wait_cycles", "cycles", AT_ONLY, \
    "What ports and links added to messages' latency, for lack of width")
// clang-format on
DECLARE_PARAMETERS(ring, RING_PARAMETERS);
DECLARE_COUNTERS(ring, RING_COUNTERS);

// Translations and invalidations share a class, whichever way they go, so that an invalidation never overtakes a
// reply that holds the old entry.
enum ring_class { RING_REQUESTS, RING_REPLIES, RING_TRANSLATIONS, RING_CLASSES };

#define RING_HEADER_BYTES 8u

// One more endpoint, past the GPU's own, for host cores that share its L2.
static inline uint16_t host_endpoint(const struct gpu_parameters *gpu) { return (uint16_t)endpoint_count(gpu); }

struct ring_endpoint {
  struct message_port receiver;
  uint32_t stop;
  unsigned port_shift;  // the logarithm of its ports' width
  // When each port is next free, counted in the bytes that it could have carried since cycle 0.
  uint64_t entry_free[RING_CLASSES], exit_free[RING_CLASSES];
};

struct rings {
  struct ring_parameters parameters;
  enum simulation_mode mode;
  uint32_t columns, rows, stops;
  struct ring_endpoint *endpoints;
  // Numbered by class, then row links before column links, then by the stop that they leave.
  struct link_table links;
  struct link_table mutex_links;  // apart, so that they cost nothing under a scheme with no mutexes
  struct message_port mutex_nodes;
  // For each pair of stops, `route_stride` numbers: the hops between them, then the links of the first class.
  uint16_t *routes;
  uint32_t route_stride;
  struct timetable departures, arrivals;
  struct ring_counters counters;
};

void rings_init(struct rings *rings, const struct gpu_parameters *gpu, const struct ring_parameters *parameters,
                enum simulation_mode mode, const struct trace_scope *trace);
void rings_destroy(struct rings *rings);
void rings_connect(struct rings *rings, uint16_t endpoint, struct message_port receiver);

// From now on, acquires and releases go to the nodes as they are injected.
void rings_connect_mutex_nodes(struct rings *rings, struct message_port nodes);
// The nodes send between stops in order of cycle. Returns when the message arrives.
uint64_t rings_carry_mutex_message(struct rings *rings, uint32_t from, uint32_t to, uint64_t cycle);
// One message goes round the sender's row and, for `whole_grid`, from each of its stops round the column. Fills in
// `arrivals`, by stop, for those that it reaches.
void rings_broadcast_mutex_message(struct rings *rings, uint32_t from, bool whole_grid, uint64_t cycle,
                                   uint64_t *arrivals);
// Takes a grant off the rings, from its SM's stop.
void rings_deliver_grant(struct rings *rings, struct message *grant);

// Header and data.
uint32_t ring_message_bytes(const struct message *message);

// In `lt` nothing contends, and a message is handed on at once.
void rings_pass_untimed(struct rings *rings, struct message *message);

// Takes a message that leaves its source at its cycle. Returns the cycle at which the rings must run for it.
static inline uint64_t rings_inject(struct rings *rings, struct message *message) {
  if (rings->mode == MODE_LT) {
    rings_pass_untimed(rings, message);
    return NEVER;
  }
  if (__builtin_expect(message->kind == MESSAGE_ACQUIRE || message->kind == MESSAGE_RELEASE, 0)) {
    message_send(&rings->mutex_nodes, message, message->cycle);
    return NEVER;
  }
  timetable_add(&rings->departures, message, message->cycle, message->source);
  return message->cycle;
}

// Every message that leaves before `limit` must have been injected. Returns the next cycle with work, or NEVER.
uint64_t rings_run(struct rings *rings, uint64_t start, uint64_t limit);
