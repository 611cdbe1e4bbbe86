// The log: a line of text for each instruction and transaction, in order of time. Like the waveform's writer, it
// holds only the lines that lie ahead of the simulation's time.
#pragma once

#include "models/trace/options.h"
#include "models/trace/trace.h"

struct trace_log *log_create(const struct trace_options *options);
void log_destroy(struct trace_log *log);
// Writes all that is left up to the simulation's time, and drops what lies beyond it.
void log_finish(struct trace_log *log);
// The names that were opened, whether or not a filter chose them. NULL past the last.
const char *log_offered_name(const struct trace_log *log, size_t index);

// Zero is a channel that nobody reads.
typedef uint32_t log_channel;

// Opens the channel SCOPE.NAME, before the simulation starts. Its lines show SCOPE as their source.
log_channel log_open(const struct trace_scope *scope, const char *name);
// Whether a line of this cycle would be kept. Ask first, since making its text is slow.
bool log_wants(const struct trace_scope *scope, log_channel channel, uint64_t cycle);
__attribute__((format(printf, 4, 5))) void log_line(const struct trace_scope *scope, log_channel channel,
                                                    uint64_t cycle, const char *format, ...);
