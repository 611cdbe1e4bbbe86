#include "models/message/timetable.h"

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_ENTRIES = 24, FIRST_CAPACITY = 64 };

void timetable_init(struct timetable *timetable, uint32_t ranks) {
  *timetable = (struct timetable){.next_cycle = NEVER};
  while (UINT64_C(1) << timetable->rank_bits < ranks) timetable->rank_bits++;
}

void timetable_destroy(struct timetable *timetable) {
  free(timetable->waiting);
  free(timetable->due);
  free(timetable->spare);
}

void timetable_grow(struct timetable *timetable) {
  timetable->capacity = greater(FIRST_CAPACITY, 2 * timetable->capacity);
  timetable->waiting = reallocate(timetable->waiting, timetable->capacity, sizeof *timetable->waiting);
}

static void insertion_sort(struct timetable_entry *entries, size_t count) {
  for (size_t sorted = 1; sorted < count; sorted++) {
    struct timetable_entry entry = entries[sorted];
    size_t place = sorted;
    for (; place && entries[place - 1].key > entry.key; place--) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// A window's keys lie close together, so one or two passes sort them.
static void radix_sort(struct timetable *timetable, size_t count, uint64_t lowest, uint64_t highest) {
  for (unsigned shift = 0; shift < 64 && (highest - lowest) >> shift; shift += DIGIT_BITS) {
    struct timetable_entry *from = timetable->due, *to = timetable->spare;
    uint32_t places[DIGITS] = {0};
    for (size_t index = 0; index < count; index++) places[((from[index].key - lowest) >> shift) % DIGITS]++;
    for (uint32_t digit = 0, place = 0; digit < DIGITS; digit++) {
      uint32_t entries = places[digit];
      places[digit] = place;
      place += entries;
    }
    for (size_t index = 0; index < count; index++) {
      to[places[((from[index].key - lowest) >> shift) % DIGITS]++] = from[index];
    }
    timetable->due = to;
    timetable->spare = from;
  }
}

size_t timetable_take(struct timetable *timetable, uint64_t limit) {
  if (timetable->next_cycle >= limit) return 0;
  if (timetable->due_capacity < timetable->count) {
    timetable->due_capacity = timetable->capacity;
    timetable->due = reallocate(timetable->due, timetable->capacity, sizeof *timetable->due);
    timetable->spare = reallocate(timetable->spare, timetable->capacity, sizeof *timetable->spare);
  }

  struct timetable_entry *waiting = timetable->waiting, *due = timetable->due;
  uint64_t lowest = timetable->next_cycle << timetable->rank_bits, bound = limit << timetable->rank_bits;
  uint64_t lowest_kept = UINT64_MAX;
  size_t count = timetable->count, taken = 0, kept = 0;
  for (size_t index = 0; index < count; index++) {
    if (waiting[index].key < bound) {
      due[taken++] = waiting[index];
    } else {
      lowest_kept = earlier(lowest_kept, waiting[index].key);
      waiting[kept++] = waiting[index];
    }
  }
  timetable->count = kept;
  timetable->next_cycle = kept ? lowest_kept >> timetable->rank_bits : NEVER;

  if (taken <= FEW_ENTRIES) {
    insertion_sort(due, taken);
  } else {
    radix_sort(timetable, taken, lowest, bound - 1);
  }
  return taken;
}
