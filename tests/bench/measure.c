#include "tests/bench/measure.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

static double wall_clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct cost measure_once(const char *const command[], const char *log_path) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

  const double start = wall_clock_seconds();
  pid_t child;
  errno = posix_spawn(&child, command[0], &actions, NULL, (char *const *)command, environ);
  posix_spawn_file_actions_destroy(&actions);
  int status;
  struct rusage usage;
  if (errno || wait4(child, &status, 0, &usage) != child) err(EXIT_FAILURE, "cannot run %s", command[0]);
  const double wall_seconds = wall_clock_seconds() - start;

  if (status != 0) {
    for (const char *const *word = command; *word; word++) fprintf(stderr, "%s%c", *word, word[1] ? ' ' : '\n');
    errx(EXIT_FAILURE, "that command failed; its output is in %s", log_path);
  }
  return (struct cost){seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), wall_seconds,
                       (double)usage.ru_maxrss / 1024};
}

static int compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, compare_doubles);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct cost measure(const char *const command[], int runs, const char *log_path) {
  double cpu_seconds[MOST_RUNS], wall_seconds[MOST_RUNS], peak_mib = 0;
  for (int run = 0; run < runs; run++) {
    const struct cost cost = measure_once(command, log_path);
    cpu_seconds[run] = cost.cpu_seconds;
    wall_seconds[run] = cost.wall_seconds;
    peak_mib = fmax(peak_mib, cost.peak_mib);
  }
  return (struct cost){median(cpu_seconds, runs), median(wall_seconds, runs), peak_mib};
}
