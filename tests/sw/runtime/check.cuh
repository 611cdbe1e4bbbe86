// For programs that check themselves. Each failure is a line on stderr, and sets the exit status.
#pragma once

#include <stdio.h>

static int failures;

static void check_that(bool holds, const char *text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s is false\n", line, text);
  failures++;
}

// The call must return the error, and leave it for cudaGetLastError unless it is cudaErrorNotReady.
static void check_error(cudaError_t returned, cudaError_t expected, const char *text, int line) {
  cudaError_t last = cudaGetLastError();
  if (returned == expected && last == (expected == cudaErrorNotReady ? cudaSuccess : expected)) return;
  fprintf(stderr, "line %d: %s gave %s and left %s, not %s\n", line, text, cudaGetErrorName(returned),
          cudaGetErrorName(last), cudaGetErrorName(expected));
  failures++;
}

#define CHECK(condition) check_that(condition, #condition, __LINE__)
#define FAILS(error, ...) check_error((__VA_ARGS__), error, #__VA_ARGS__, __LINE__)
#define WORKS(...) FAILS(cudaSuccess, __VA_ARGS__)
#define LAUNCH_GIVES(error, ...) FAILS(error, (__VA_ARGS__, cudaPeekAtLastError()))
