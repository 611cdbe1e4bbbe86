// The part of the C library that kernels may call: all of <math.h> and <cmath>, printf, assert, malloc, free, and the
// functions on memory and strings that need no state. Calling any other is an error at compile time.
#pragma once

#include <bits/c++config.h>
#include <stddef.h>

#include "host_defines.h"

// These overload the host's functions, which the library's own headers declare.
extern "C" {
__device__ int printf(const char *format, ...);
__device__ __attribute__((noreturn)) void __assert_fail(const char *condition, const char *file, unsigned line,
                                                        const char *function) noexcept;
__device__ void *memcpy(void *destination, const void *source, size_t bytes) noexcept;
__device__ void *memmove(void *destination, const void *source, size_t bytes) noexcept;
__device__ void *memset(void *destination, int value, size_t bytes) noexcept;
__device__ int memcmp(const void *left, const void *right, size_t bytes) noexcept;
__device__ size_t strlen(const char *text) noexcept;
__device__ int strcmp(const char *left, const char *right) noexcept;
__device__ int abs(int x) noexcept;
__device__ long labs(long x) noexcept;
__device__ long long llabs(long long x) noexcept;
__device__ void *malloc(size_t bytes) noexcept;
__device__ void free(void *pointer) noexcept;
}

#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <stdlib.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS

// C++17's special functions would drag in much of the C++ library, and take most of the time of a compile. Our
// <cmath> adds them for the programs that include it.
#pragma push_macro("_GLIBCXX_USE_STD_SPEC_FUNCS")
#undef _GLIBCXX_USE_STD_SPEC_FUNCS
#pragma clang force_cuda_host_device begin
#include <math.h>
#pragma clang force_cuda_host_device end
#pragma pop_macro("_GLIBCXX_USE_STD_SPEC_FUNCS")

// Programs count on nvcc to include these.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
