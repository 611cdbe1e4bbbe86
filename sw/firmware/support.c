#include "sw/firmware/support.h"

typedef uint64_t __attribute__((may_alias)) word;

enum { WORD_BITS = 64, WORDS_AT_ONCE = 8, WORDS_COPIED_AT_ONCE = 16, WORDS_AHEAD = 48 };

// The cores have no prefetcher, but a load that nothing waits for does as well.
static inline void prefetch(const word *address) { __asm__ volatile("ld zero, %0" : : "m"(*address)); }

// Two cache lines' worth. `from` may lie `skew` bits before the first byte.
static inline void copy_words(word *to, const word *from, unsigned skew, const void *end) {
  if ((const void *)(to + WORDS_AHEAD + WORDS_COPIED_AT_ONCE) <= end) {
    prefetch(from + WORDS_AHEAD);
    prefetch(from + WORDS_AHEAD + WORDS_AT_ONCE);
  }
  word words[WORDS_COPIED_AT_ONCE + 1];
#pragma GCC unroll 16
  for (int i = 0; i < WORDS_COPIED_AT_ONCE; i++) words[i] = from[i];
  words[WORDS_COPIED_AT_ONCE] = skew ? from[WORDS_COPIED_AT_ONCE] : 0;
#pragma GCC unroll 16
  for (int i = 0; i < WORDS_COPIED_AT_ONCE; i++) {
    to[i] = skew ? words[i] >> skew | words[i + 1] << (WORD_BITS - skew) : words[i];
  }
}

void *memcpy(void *destination, const void *source, size_t bytes) {
  const size_t step = WORDS_COPIED_AT_ONCE * sizeof(word);
  uint8_t *to = destination, *end = to + bytes;
  const uint8_t *from = source;
  while (to < end && (uintptr_t)to % sizeof(word)) *to++ = *from++;
  unsigned skew_bytes = (uintptr_t)from % sizeof(word);
  if (skew_bytes) {
    for (; to + step <= end; to += step, from += step)
      copy_words((word *)to, (const word *)(from - skew_bytes), 8 * skew_bytes, end);
  } else {
    for (; to + step <= end; to += step, from += step) copy_words((word *)to, (const word *)from, 0, end);
    for (; to + sizeof(word) <= end; to += sizeof(word), from += sizeof(word)) *(word *)to = *(const word *)from;
  }
  while (to < end) *to++ = *from++;
  return destination;
}

void *memset(void *destination, int value, size_t bytes) {
  uint8_t *to = destination, *end = to + bytes;
  word pattern = (uint8_t)value * UINT64_C(0x0101010101010101);
  while (to < end && (uintptr_t)to % sizeof(word)) *to++ = (uint8_t)value;
  for (; to + WORDS_AT_ONCE * sizeof(word) <= end; to += WORDS_AT_ONCE * sizeof(word)) {
#pragma GCC unroll 8
    for (int i = 0; i < WORDS_AT_ONCE; i++) ((word *)to)[i] = pattern;
  }
  for (; to + sizeof(word) <= end; to += sizeof(word)) *(word *)to = pattern;
  while (to < end) *to++ = (uint8_t)value;
  return destination;
}

int memcmp(const void *left, const void *right, size_t bytes) {
  const uint8_t *a = left, *b = right;
  for (size_t i = 0; i < bytes; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

int strcmp(const char *left, const char *right) { return memcmp(left, right, strlen(left) + 1); }
