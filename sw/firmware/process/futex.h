// Waiting on a word of this process's memory, from which the C library builds its locks.
#pragma once

#include <stdint.h>

#define FUTEX_ANY_BITS UINT32_MAX

// Returns 0 once woken, or a negated errno: at once if the word is not as expected.
long futex_wait(uint64_t address, uint32_t expected, uint32_t bits, uint64_t deadline_ns);
// Wakes the longest waiters that share a bit with `bits`, and returns how many.
long futex_wake(uint64_t address, uint32_t count, uint32_t bits);
