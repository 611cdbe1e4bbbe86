#include "models/trace/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"
#include "models/common/cycles.h"
#include "models/trace/change_queue.h"

enum { LONGEST_TEXT = 512 };

struct channel {
  char name[TRACE_LONGEST_NAME];
  int source_length;
};

struct trace_log {
  struct trace_options options;
  struct channel *channels;  // a log_channel is its index plus one
  size_t channel_count;
  struct change_queue queue;     // each value is the address of a text
  uint64_t settled_picoseconds;  // all lines before this are written
};

struct trace_log *log_create(const struct trace_options *options) {
  struct trace_log *log = allocate(1, sizeof *log);
  log->options = *options;
  change_queue_init(&log->queue);
  return log;
}

static void write_lines_before(struct trace_log *log, uint64_t picoseconds, uint64_t last_kept_picoseconds) {
  size_t count;
  const struct change *lines = change_queue_take_before(&log->queue, picoseconds, &count);
  for (const struct change *line = lines; line != lines + count; line++) {
    const struct channel *channel = &log->channels[line->signal - 1];
    char *text = (char *)(uintptr_t)line->value;
    if (line->picoseconds <= last_kept_picoseconds) {
      fprintf(log->options.file, "%" PRIu64 " %.*s %s\n", line->picoseconds, channel->source_length, channel->name,
              text);
    }
    free(text);
  }
  log->settled_picoseconds = later(log->settled_picoseconds, picoseconds);
}

static uint64_t log_now(const struct trace_log *log) { return log->options.now_picoseconds(log->options.context); }

void log_finish(struct trace_log *log) {
  write_lines_before(log, NEVER, earlier(log_now(log), log->options.window->to_picoseconds));
}

void log_destroy(struct trace_log *log) {
  for (size_t i = 0; i < log->queue.count; i++) free((char *)(uintptr_t)log->queue.waiting[i].value);
  change_queue_destroy(&log->queue);
  free(log->channels);
  free(log);
}

const char *log_offered_name(const struct trace_log *log, size_t index) {
  return index < log->channel_count ? log->channels[index].name : NULL;
}

log_channel log_open(const struct trace_scope *scope, const char *name) {
  struct trace_log *log = scope->log;
  if (!log) return 0;
  log->channels = reallocate(log->channels, log->channel_count + 1, sizeof *log->channels);
  struct channel *channel = &log->channels[log->channel_count++];
  snprintf(channel->name, sizeof channel->name, "%s.%s", scope->name, name);
  channel->source_length = (int)strlen(scope->name);
  return trace_options_choose(&log->options, channel->name) ? (log_channel)log->channel_count : 0;
}

bool log_wants(const struct trace_scope *scope, log_channel channel, uint64_t cycle) {
  if (!channel) return false;
  const struct trace_window *window = scope->log->options.window;
  uint64_t picoseconds = cycles_to_picoseconds(cycle, scope->hertz);
  return picoseconds >= window->from_picoseconds && picoseconds <= window->to_picoseconds;
}

void log_line(const struct trace_scope *scope, log_channel channel, uint64_t cycle, const char *format, ...) {
  struct trace_log *log = scope->log;
  if (!log_wants(scope, channel, cycle)) return;
  char text[LONGEST_TEXT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  if (change_queue_is_full(&log->queue)) write_lines_before(log, log_now(log), log->options.window->to_picoseconds);
  uint64_t picoseconds = later(cycles_to_picoseconds(cycle, scope->hertz), log->settled_picoseconds);
  size_t bytes = strlen(text) + 1;
  char *copy = memcpy(allocate(bytes, 1), text, bytes);
  change_queue_add(&log->queue, (struct change){picoseconds, (uintptr_t)copy, channel});
}
