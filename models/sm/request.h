// One line, or one translation, that a warp has asked for and not yet had.
#pragma once

#include "models/message/message.h"
#include "models/sm/operation.h"

struct warp;

// The lanes of one instruction that share a page. Its requests each carry the lanes of one line.
struct ordered_group {
  struct ordered_access access;
  const struct operation *operation;
  uint64_t virtual_minus_physical;
  uint32_t undelivered, unanswered;  // requests
};

struct request {
  struct message message;  // first, so that a reply leads back here
  struct warp *warp;
  struct request *next_waiting;  // in a miss_table
  uint64_t key;                  // there
  uint64_t parked_lanes;         // a translation's
  const struct operation *load;  // a wide or a constant one, or NULL
  uint8_t row;                   // a load's destination
  uint8_t awaited_sectors;       // a load's; `message.sectors` is then only those that it fetches itself
  bool is_delivered;             // an ordered access's: its values are in the registers
  uint32_t generation;           // of the translation that it used, counted in invalidations
};

// The requests that wait for an answer, by the line or page that they wait for.
#define MISS_TABLE_BUCKETS 256u
struct miss_table {
  struct request *buckets[MISS_TABLE_BUCKETS];
};

static inline struct request **miss_table_bucket(struct miss_table *table, uint64_t key) {
  return &table->buckets[(key * HASH_MULTIPLIER_64 >> 32) % MISS_TABLE_BUCKETS];
}

static inline void miss_table_add(struct miss_table *table, struct request *request, uint64_t key) {
  struct request **bucket = miss_table_bucket(table, key);
  request->key = key;
  request->next_waiting = *bucket;
  *bucket = request;
}

// Takes out every request with the key, and returns them as a list, oldest first.
static inline struct request *miss_table_take(struct miss_table *table, uint64_t key) {
  struct request *taken = NULL;
  for (struct request **link = miss_table_bucket(table, key); *link;) {
    struct request *request = *link;
    if (request->key == key) {
      *link = request->next_waiting;
      request->next_waiting = taken;
      taken = request;
    } else {
      link = &request->next_waiting;
    }
  }
  return taken;
}
