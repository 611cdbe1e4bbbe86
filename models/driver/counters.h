// The simulator's side of models/registers/driver_counters.h.
#pragma once

#include <stdbool.h>

#include "models/common/counter.h"
#include "models/registers/driver_counters.h"
#include "models/trace/trace.h"

extern const struct counter_table driver_counter_table;

struct driver_signals {
  struct trace_scope scope;
  trace_signal signals[DRIVER_SIGNAL_COUNT];
};

void driver_signals_declare(struct driver_signals *signals, struct trace_scope scope);
// Takes any numbers that a guest may send. Returns whether there is such a signal.
bool driver_signals_change(const struct driver_signals *signals, uint64_t signal, uint64_t cycle, uint64_t value);
