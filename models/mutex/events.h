// What the mutex nodes have yet to do, in order of cycle, then of rank, then of when it was added. Unlike a timetable,
// it takes events for the window that is being worked through.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "models/message/message.h"

#define MUTEX_EVENT_RANK_BITS 12u

struct mutex_event {
  uint64_t key;  // the cycle, above the rank
  uint64_t serial;
  struct message *request;  // the acquire that it concerns, if any
  uint32_t mutex;
  uint16_t stop;  // where it happens
  uint8_t kind;
};

struct mutex_events {
  struct mutex_event *heap;
  size_t count, capacity;
  uint64_t added;
};

void mutex_events_destroy(struct mutex_events *events);
void mutex_events_add(struct mutex_events *events, struct mutex_event event, uint64_t cycle, uint32_t rank);
struct mutex_event mutex_events_take(struct mutex_events *events);

static inline uint64_t mutex_events_next_cycle(const struct mutex_events *events) {
  return events->count ? events->heap[0].key >> MUTEX_EVENT_RANK_BITS : NEVER;
}
