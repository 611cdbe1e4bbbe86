#include "models/driver/counters.h"

DEFINE_COUNTER_TABLE(driver, DRIVER_COUNTERS);

#define SIGNAL_ROW(number, name, bits, ...) {name, bits, (const char *const[]){__VA_ARGS__, NULL}},
static const struct signal_row {
  const char *name;
  unsigned bits;
  const char *const *value_names;
} rows[] = {DRIVER_SIGNALS(SIGNAL_ROW)};

void driver_signals_declare(struct driver_signals *signals, struct trace_scope scope) {
  signals->scope = scope;
  for (unsigned signal = 0; signal < DRIVER_SIGNAL_COUNT; signal++) {
    const struct signal_row *row = &rows[signal];
    signals->signals[signal] =
        trace_declare(&signals->scope, row->bits, row->value_names[0] ? row->value_names : NULL, "%s", row->name);
  }
}

bool driver_signals_change(const struct driver_signals *signals, uint64_t signal, uint64_t cycle, uint64_t value) {
  if (signal >= DRIVER_SIGNAL_COUNT) return false;
  trace_change(&signals->scope, signals->signals[signal], cycle, value & UINT64_MAX >> (64 - rows[signal].bits));
  return true;
}
