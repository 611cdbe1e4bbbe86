// An array that grows. A zeroed one is empty, and free(array.items) releases it.
#pragma once

#include "models/common/allocate.h"

#define ARRAY(type)         \
  struct {                  \
    type *items;            \
    size_t count, capacity; \
  }

#define ARRAY_ADD(array, ...)                                                             \
  do {                                                                                    \
    if ((array).count == (array).capacity) {                                              \
      (array).capacity = 2 * (array).capacity + 8;                                        \
      (array).items = reallocate((array).items, (array).capacity, sizeof *(array).items); \
    }                                                                                     \
    (array).items[(array).count++] = __VA_ARGS__;                                         \
  } while (0)
