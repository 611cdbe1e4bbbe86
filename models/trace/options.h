// What the user chose to see of a run, in a waveform or a log.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Both ends are included. One that is not known yet is NEVER, and may be set later, before the simulation reaches it.
struct trace_window {
  uint64_t from_picoseconds, to_picoseconds;
};

struct trace_options {
  FILE *file;  // stays the caller's, who checks it for errors
  // Globs, which must outlive the declarations. With none, everything is chosen.
  const char *const *filters;
  size_t filter_count;
  const struct trace_window *window;  // must outlive the writer
  // The time that no later record will precede.
  uint64_t (*now_picoseconds)(void *context);
  void *context;
};

// A glob chooses a name if it matches that, or a scope around it.
bool trace_filter_chooses(const char *filter, const char *name);
bool trace_options_choose(const struct trace_options *options, const char *name);
