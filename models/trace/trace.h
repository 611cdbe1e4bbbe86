// What a model needs to appear in a waveform. Models run ahead of one another, so each change is a timestamped
// record, in any order, and the sink sorts them. A record is never earlier than SystemC's current time.
#pragma once

#include <stdint.h>

#define TRACE_LONGEST_NAME 512

// Zero is a signal that nobody is watching.
typedef uint32_t trace_signal;

struct trace_sink {
  // Returns 0 for a name that is filtered out. Every signal starts at 0.
  // value_names, if given, is a static, NULL-terminated list that names the values 0, 1, 2...
  trace_signal (*declare)(struct trace_sink *sink, const char *name, unsigned bits, const char *const *value_names);
  // Of two records for one signal and time, the one made last holds.
  void (*record)(struct trace_sink *sink, trace_signal signal, uint64_t picoseconds, uint64_t value);
};

// One module's view of the sink. All zero when tracing is off.
struct trace_scope {
  struct trace_sink *sink;
  const char *name;       // such as "gpu.sm3"; must outlive the declarations
  uint64_t hertz;         // of the cycles given to trace_change
  struct trace_log *log;  // see log.h
};

// Declares the signal SCOPE.NAME, before the simulation starts. The name is a printf format.
__attribute__((format(printf, 4, 5))) trace_signal trace_declare(const struct trace_scope *scope, unsigned bits,
                                                                 const char *const *value_names, const char *name, ...);

void trace_record(const struct trace_scope *scope, trace_signal signal, uint64_t cycle, uint64_t value);

static inline void trace_change(const struct trace_scope *scope, trace_signal signal, uint64_t cycle, uint64_t value) {
  if (__builtin_expect(signal != 0, 0)) trace_record(scope, signal, cycle, value);
}
