#include "sw/firmware/support.h"

typedef uint64_t __attribute__((may_alias)) word;

void *memcpy(void *destination, const void *source, size_t bytes) {
  uint8_t *to = destination, *end = to + bytes;
  const uint8_t *from = source;
  if (((uintptr_t)to - (uintptr_t)from) % sizeof(word) == 0) {
    while (to < end && (uintptr_t)to % sizeof(word)) *to++ = *from++;
    for (; to + sizeof(word) <= end; to += sizeof(word), from += sizeof(word)) *(word *)to = *(const word *)from;
  }
  while (to < end) *to++ = *from++;
  return destination;
}

void *memset(void *destination, int value, size_t bytes) {
  enum { WORDS_AT_ONCE = 8 };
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
