// Puts changes that arrive in any order into order of time. Those of one time keep their order of arrival.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "models/trace/trace.h"

struct change {
  uint64_t picoseconds;
  uint64_t value;
  trace_signal signal;
};

struct change_queue {
  struct change *waiting;
  struct change *sorting[2];
  size_t count, capacity;
};

void change_queue_init(struct change_queue *queue);
void change_queue_destroy(struct change_queue *queue);

static inline bool change_queue_is_full(const struct change_queue *queue) { return queue->count == queue->capacity; }
static inline void change_queue_add(struct change_queue *queue, struct change change) {
  queue->waiting[queue->count++] = change;
}

// Removes the changes before a time and returns them sorted, valid until the next call. It leaves the queue at most
// half full, growing it if it must.
const struct change *change_queue_take_before(struct change_queue *queue, uint64_t picoseconds, size_t *count);
