#include "models/trace/change_queue.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/cycles.h"

enum { FIRST_CAPACITY = 8192, DIGIT_BITS = 10, DIGIT_VALUES = 1 << DIGIT_BITS };

static void resize(struct change_queue *queue, size_t capacity) {
  queue->capacity = capacity;
  queue->waiting = reallocate(queue->waiting, capacity, sizeof(struct change));
  for (int i = 0; i < 2; i++) queue->sorting[i] = reallocate(queue->sorting[i], capacity, sizeof(struct change));
}

void change_queue_init(struct change_queue *queue) {
  *queue = (struct change_queue){0};
  resize(queue, FIRST_CAPACITY);
}

void change_queue_destroy(struct change_queue *queue) {
  free(queue->waiting);
  free(queue->sorting[0]);
  free(queue->sorting[1]);
}

// A radix sort, which is stable, over only the digits in which the times differ.
static const struct change *sort_by_time(struct change *from, struct change *to, size_t count) {
  uint64_t first = NEVER, last = 0;
  for (size_t i = 0; i < count; i++) {
    first = earlier(first, from[i].picoseconds);
    last = later(last, from[i].picoseconds);
  }
  for (unsigned shift = 0; count && shift < 64 && (last - first) >> shift; shift += DIGIT_BITS) {
    size_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++) starts[((from[i].picoseconds - first) >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++) starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) to[starts[((from[i].picoseconds - first) >> shift) % DIGIT_VALUES]++] = from[i];
    struct change *sorted = to;
    to = from;
    from = sorted;
  }
  return from;
}

const struct change *change_queue_take_before(struct change_queue *queue, uint64_t picoseconds, size_t *count) {
  size_t taken = 0, kept = 0;
  for (size_t i = 0; i < queue->count; i++) {
    if (queue->waiting[i].picoseconds < picoseconds) {
      queue->sorting[0][taken++] = queue->waiting[i];
    } else {
      queue->waiting[kept++] = queue->waiting[i];
    }
  }
  queue->count = kept;
  if (kept > queue->capacity / 2) resize(queue, 2 * queue->capacity);
  *count = taken;
  return sort_by_time(queue->sorting[0], queue->sorting[1], taken);
}
