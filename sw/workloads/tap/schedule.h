// The programs of a mix all work through the same span of simulated time, so that each has company throughout and its
// IPC measures its speed. Their arguments are a kind, and the span's length in microseconds.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Late enough for a CUDA program to have started up.
enum { START_MICROSECONDS = 800 };

struct schedule {
  int kind;
  long microseconds;
};

static inline long microseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline void sleep_until(long microseconds) {
  const long left = microseconds - microseconds_now();
  const struct timespec time = {0, left * 1000};
  if (left > 0) nanosleep(&time, NULL);
}

static inline struct schedule read_schedule(int argc, char **argv, const char *const kinds[3]) {
  struct schedule schedule = {0, argc > 2 ? atol(argv[2]) : 600};
  while (argc > 1 && schedule.kind < 3 && strcmp(argv[1], kinds[schedule.kind]) != 0) schedule.kind++;
  if (schedule.kind < 3 && schedule.microseconds > 0 && schedule.microseconds <= 1000000) return schedule;
  fprintf(stderr, "usage: %s [%s|%s|%s] [MICROSECONDS, up to a million]\n", argv[0], kinds[0], kinds[1], kinds[2]);
  exit(2);
}
