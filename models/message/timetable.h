// Messages that are handed in out of order and taken out a window at a time, sorted by cycle, then by rank, then in
// the order in which they came. That order is the same for every size of window.
#pragma once

#include <stddef.h>

#include "models/message/message.h"

struct timetable_entry {
  uint64_t key;  // the cycle, above the rank
  struct message *message;
};

struct timetable {
  struct timetable_entry *waiting, *due, *spare;
  size_t count, capacity, due_capacity;
  unsigned rank_bits;
  uint64_t next_cycle;  // of the earliest that waits, or NEVER
};

void timetable_init(struct timetable *timetable, uint32_t ranks);
void timetable_destroy(struct timetable *timetable);
void timetable_grow(struct timetable *timetable);

static inline void timetable_add(struct timetable *timetable, struct message *message, uint64_t cycle, uint32_t rank) {
  if (timetable->count == timetable->capacity) timetable_grow(timetable);
  struct timetable_entry *entry = &timetable->waiting[timetable->count++];
  entry->key = cycle << timetable->rank_bits | rank;
  entry->message = message;
  timetable->next_cycle = earlier(timetable->next_cycle, cycle);
}

// Moves the entries before `limit` to `due`, in order, and returns their count. They stay there until the next call.
size_t timetable_take(struct timetable *timetable, uint64_t limit);

// One of the `count` that are due. A busy window's messages overflow the processor's cache, so it fetches ahead.
static inline struct message *timetable_due(const struct timetable *timetable, size_t index, size_t count) {
  enum { FETCH_AHEAD = 8 };
  if (index + FETCH_AHEAD < count) __builtin_prefetch(timetable->due[index + FETCH_AHEAD].message);
  return timetable->due[index].message;
}
