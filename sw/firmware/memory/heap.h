// Memory for the firmware's and the driver's own objects.
#pragma once

#include <stddef.h>

// Zeroed; NULL if there is none.
void *heap_take(size_t bytes);
// `bytes` is what was asked for.
void heap_give(void *object, size_t bytes);
