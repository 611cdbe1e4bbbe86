// A speculative thread's write buffer or address buffer: a bounded set of lines, each with a mask of bytes.
#pragma once

#include <stdlib.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"
#include "models/host_caches/host_caches.h"

struct buffered_line {
  uint64_t address;  // physical
  uint64_t mask;
  uint32_t next;  // in its bucket, plus one
  // In a write buffer.
  uint8_t *memory;
  uint8_t bytes[HOST_LINE_BYTES];
};

enum { LINE_BUFFER_BUCKETS = 256 };

struct line_buffer {
  struct buffered_line *lines;
  uint32_t count, capacity;
  uint32_t buckets[LINE_BUFFER_BUCKETS];
};

static inline void line_buffer_init(struct line_buffer *buffer, uint32_t capacity) {
  *buffer = (struct line_buffer){.lines = allocate(capacity, sizeof *buffer->lines), .capacity = capacity};
}

static inline uint32_t line_buffer_bucket(uint64_t address) {
  return hash_below((uint32_t)(address / HOST_LINE_BYTES), LINE_BUFFER_BUCKETS);
}

static inline struct buffered_line *line_buffer_find(const struct line_buffer *buffer, uint64_t address) {
  uint32_t link = buffer->buckets[line_buffer_bucket(address)];
  while (link && buffer->lines[link - 1].address != address) link = buffer->lines[link - 1].next;
  return link ? &buffer->lines[link - 1] : NULL;
}

// Whether any access would fit, even one that straddles two lines.
static inline bool line_buffer_has_room(const struct line_buffer *buffer) {
  return buffer->count + 2 <= buffer->capacity;
}

static inline struct buffered_line *line_buffer_take(struct line_buffer *buffer, uint64_t address) {
  struct buffered_line *line = line_buffer_find(buffer, address);
  if (line) return line;
  uint32_t *bucket = &buffer->buckets[line_buffer_bucket(address)];
  line = &buffer->lines[buffer->count++];
  line->address = address;
  line->mask = 0;
  line->next = *bucket;
  *bucket = buffer->count;
  return line;
}

static inline void line_buffer_empty(struct line_buffer *buffer) {
  while (buffer->count) buffer->buckets[line_buffer_bucket(buffer->lines[--buffer->count].address)] = 0;
}
