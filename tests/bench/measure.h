// Runs a command and measures it, with all the children that it waits for.
#pragma once

enum { MOST_RUNS = 101 };

struct cost {
  double cpu_seconds;  // user and system
  double wall_seconds;
  double peak_mib;
};

// The median times and the highest peak of several runs. The command is a NULL-terminated list, and its output goes
// to the log. If it fails, so does the bench.
struct cost measure(const char *const command[], int runs, const char *log_path);
