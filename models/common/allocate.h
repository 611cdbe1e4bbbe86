// The simulator's own memory. Running out of it ends the process with a message and status 125.
#pragma once

#include <stddef.h>

// Zeroed. Release with free().
void *allocate(size_t count, size_t bytes_each);
void *reallocate(void *old, size_t count, size_t bytes_each);
__attribute__((noreturn)) void out_of_memory(size_t bytes);
