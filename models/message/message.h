// What the GPU's blocks say to one another. Every request is answered exactly once, by sending the same struct
// back; its sender owns it and may reuse it once the answer has come. Between two endpoints, requests arrive in
// the order in which they were sent.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "models/atomics/line_transfer.h"
#include "models/atomics/ordered_access.h"
#include "models/common/cycles.h"
#include "models/gpu/launch.h"

enum message_kind {
  // To a line's L2 bank. These two only time an access: the sender has already touched the bytes.
  MESSAGE_READ,
  MESSAGE_WRITE,
  // To a line's L2 bank, or to the hub if the line is the host's: perform `ordered`.
  MESSAGE_PERFORM,
  // To the GMMU: find the entry that maps the virtual `address`.
  MESSAGE_TRANSLATE,
  // Hub to GMMU, and GMMU to every SM: drop the translations of `address_space`. Answered once the accesses that
  // used them have drained.
  MESSAGE_INVALIDATE,
  // GMMU to hub: an access waits on a fault. `tag` is the endpoint that made it.
  MESSAGE_FAULT,
  // Hub to GMMU, and GMMU to every SM: the accesses that wait try again, or those on the page at `address` fail.
  MESSAGE_REPLAY,
  MESSAGE_CANCEL_FAULT,
  // Dispatcher to SM, over its control port. Answered when the block has ended and its accesses have drained.
  MESSAGE_RUN_BLOCK,
  // Dispatcher to SM: end the blocks of `launch_serial` now. They are answered as usual.
  MESSAGE_ABORT,
  // From a mutex's holder to the line's L2 bank. These two move the real bytes of `line`.
  MESSAGE_FETCH,
  MESSAGE_WRITE_BACK,
  // SM to the mutex nodes, whatever its destination. Answered when `mutex.number` is the SM's.
  MESSAGE_ACQUIRE,
  // Likewise. It alone is never answered: the nodes copy it as it is handed over.
  MESSAGE_RELEASE,
};

enum cache_hint {
  CACHE_HINT_NONE,
  CACHE_HINT_GLOBAL,  // keep it out of the L1
  CACHE_HINT_STREAM,  // replace it first
  CACHE_HINT_BYPASS,  // a load that takes no line of the L2
  CACHE_HINT_BUFFER,  // a store that the L2 keeps for a later load
};

// What a translation is for.
enum access_flags {
  ACCESS_WRITES = 1,
  ACCESS_WAITS = 2,  // on a fault, which is therefore reported
};

struct message {
  struct message *next;          // for whichever queue holds it
  uint64_t cycle;                // when it reaches the block that it is being handed to
  uint64_t address;              // of a line, physical; virtual for a translation
  uint16_t source, destination;  // endpoints; a reply swaps them
  uint8_t kind;                  // enum message_kind
  bool is_reply;
  bool failed;            // in a reply: the host's bus refused the access
  uint8_t hint;           // enum cache_hint
  uint8_t sectors;        // mask of the sectors that it touches
  uint8_t whole_sectors;  // those that a write covers entirely, which need no fetch
  uint16_t program;
  uint16_t address_space;
  uint8_t access;  // enum access_flags
  uint32_t tag;    // the sender's own
  union {
    struct {
      struct ordered_access *access;
      uint64_t lanes;
    } ordered;
    struct {
      uint64_t page_table_root;
      uint64_t entry;  // in the reply; 0 if the address is not mapped
    } translation;
    struct {
      uint32_t number;
      uint32_t ticket;  // the nodes' own
      bool is_mature;   // in the reply: the latest release came in an earlier epoch
    } mutex;
    struct line_transfer *line;
    struct block_order *block;
    uint64_t launch_serial;
  };
};

// Where a model hands its messages over. A message may be handed over any time before its cycle.
struct message_port {
  void (*send)(void *context, struct message *message);
  void *context;
};

static inline void message_send(const struct message_port *port, struct message *message, uint64_t cycle) {
  message->cycle = cycle;
  port->send(port->context, message);
}

static inline void message_reply(const struct message_port *port, struct message *message, uint64_t cycle) {
  uint16_t requester = message->source;
  message->source = message->destination;
  message->destination = requester;
  message->is_reply = true;
  message_send(port, message, cycle);
}

// Messages in order of their cycles, and in order of arrival within a cycle. Quick when they mostly come in order.
struct message_queue {
  struct message *head, *tail;
};

static inline void message_queue_push(struct message_queue *queue, struct message *message) {
  struct message **link = &queue->head;
  if (queue->head && queue->tail->cycle <= message->cycle) link = &queue->tail->next;
  while (*link && (*link)->cycle <= message->cycle) link = &(*link)->next;
  message->next = *link;
  *link = message;
  if (!message->next) queue->tail = message;
}

static inline uint64_t message_queue_next_cycle(const struct message_queue *queue) {
  return queue->head ? queue->head->cycle : NEVER;
}

static inline struct message *message_queue_pop(struct message_queue *queue) {
  struct message *message = queue->head;
  queue->head = message->next;
  return message;
}
