// What the programs of the speculation study share. Each makes its own input, and prints a checksum of its result.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t random_state = 2005;

static inline uint32_t random_below(uint32_t limit) {
  random_state = random_state * 1664525U + 1013904223U;
  return (random_state >> 8) % limit;
}

static inline int size_argument(int count, char **arguments, int otherwise, int most) {
  long size = count > 1 ? strtol(arguments[1], NULL, 10) : otherwise;
  if (size >= 1 && size <= most) return (int)size;
  fprintf(stderr, "%s: the size must be from 1 to %d\n", arguments[0], most);
  exit(2);
}
