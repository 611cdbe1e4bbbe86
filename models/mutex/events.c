#include "models/mutex/events.h"

#include <stdlib.h>

#include "models/common/allocate.h"

enum { FIRST_CAPACITY = 16 };

void mutex_events_destroy(struct mutex_events *events) { free(events->heap); }

static bool precedes(const struct mutex_event *a, const struct mutex_event *b) {
  return a->key == b->key ? a->serial < b->serial : a->key < b->key;
}

void mutex_events_add(struct mutex_events *events, struct mutex_event event, uint64_t cycle, uint32_t rank) {
  if (events->count == events->capacity) {
    events->capacity = greater(FIRST_CAPACITY, 2 * events->capacity);
    events->heap = reallocate(events->heap, events->capacity, sizeof *events->heap);
  }
  event.key = cycle << MUTEX_EVENT_RANK_BITS | rank;
  event.serial = events->added++;
  size_t place = events->count++;
  for (; place && precedes(&event, &events->heap[(place - 1) / 2]); place = (place - 1) / 2) {
    events->heap[place] = events->heap[(place - 1) / 2];
  }
  events->heap[place] = event;
}

struct mutex_event mutex_events_take(struct mutex_events *events) {
  struct mutex_event *heap = events->heap, first = heap[0], last = heap[--events->count];
  size_t place = 0;
  for (size_t child = 1; child < events->count; child = 2 * place + 1) {
    if (child + 1 < events->count && precedes(&heap[child + 1], &heap[child])) child++;
    if (!precedes(&heap[child], &last)) break;
    heap[place] = heap[child];
    place = child;
  }
  heap[place] = last;
  return first;
}
