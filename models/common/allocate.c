#include "models/common/allocate.h"

#include <stdio.h>
#include <stdlib.h>

void out_of_memory(size_t bytes) {
  fprintf(stderr, "gpuvp: the simulator is out of memory (it asked for %zu more bytes)\n", bytes);
  exit(125);
}

void *allocate(size_t count, size_t bytes_each) {
  void *memory = calloc(count ? count : 1, bytes_each);
  if (!memory) out_of_memory(count * bytes_each);
  return memory;
}

void *reallocate(void *old, size_t count, size_t bytes_each) {
  void *memory = reallocarray(old, count ? count : 1, bytes_each);
  if (!memory) out_of_memory(count * bytes_each);
  return memory;
}
