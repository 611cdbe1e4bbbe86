// The little of a C library that the firmware needs.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NEVER UINT64_MAX
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline uint64_t min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t bit(uint64_t number) { return UINT64_C(1) << number; }

// `unit` is a power of two.
static inline uint64_t align_down(uint64_t value, uint64_t unit) { return value & ~(unit - 1); }
static inline uint64_t align_up(uint64_t value, uint64_t unit) { return align_down(value + unit - 1, unit); }

void *memcpy(void *destination, const void *source, size_t bytes);
void *memset(void *destination, int value, size_t bytes);
int memcmp(const void *left, const void *right, size_t bytes);
size_t strlen(const char *text);
int strcmp(const char *left, const char *right);
