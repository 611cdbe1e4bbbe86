// A trace_sink that writes a Value Change Dump (IEEE 1364), in picoseconds. A signal whose values have names is
// written as a string, which is GTKWave's extension of the format.
//
// It holds only the changes that lie ahead of the simulation's time, and asks for that time when its queue fills.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "models/trace/trace.h"

struct vcd_options {
  FILE *file;  // stays the caller's, who checks it for errors
  // Globs, which must outlive the declarations. With none, every signal is written.
  const char *const *filters;
  size_t filter_count;
  uint64_t from_picoseconds, to_picoseconds;  // the window, both ends included
  // The time that no later record will precede.
  uint64_t (*now_picoseconds)(void *context);
  void *context;
};

struct vcd;

struct vcd *vcd_create(const struct vcd_options *options);
void vcd_destroy(struct vcd *vcd);
struct trace_sink *vcd_sink(struct vcd *vcd);

// Writes all that is left up to the simulation's time, and drops what lies beyond it.
void vcd_finish(struct vcd *vcd);

// The names that were declared, whether or not a filter chose them. NULL past the last.
const char *vcd_offered_name(const struct vcd *vcd, size_t index);

// A glob chooses a signal if it matches its name, or that of a scope around it.
bool vcd_filter_chooses(const char *filter, const char *name);
