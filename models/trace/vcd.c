#include "models/trace/vcd.h"

#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"
#include "models/common/arithmetic.h"
#include "models/common/cycles.h"
#include "models/trace/change_queue.h"

enum { LONGEST_LINE = 96 };

struct vcd_signal {
  char *name;
  const char *const *value_names;
  uint64_t value_name_count;
  unsigned bits;
  bool chosen;
  uint64_t written, value;
  uint64_t value_picoseconds;  // of `value`, while that is the one that the window starts with
};

struct vcd {
  struct trace_sink sink;
  struct trace_options options;
  struct vcd_signal *signals;  // a trace_signal is its index plus one
  size_t signal_count, signal_capacity;
  struct change_queue queue;
  bool header_written;
  uint64_t stamp_picoseconds;    // the last time written
  uint64_t settled_picoseconds;  // all changes before this are written
};

// The short code by which changes refer to a signal, in printable characters. '$' would look like a keyword.
static char *put_code(char *at, size_t index) {
  enum { FIRST = '%', BASE = '~' - FIRST + 1 };
  do {
    *at++ = (char)(FIRST + index % BASE);
    index /= BASE;
  } while (index);
  return at;
}

static char *put_decimal(char *at, uint64_t value) {
  char digits[20];
  size_t count = 0;
  do {
    digits[count++] = (char)('0' + value % 10);
    value /= 10;
  } while (value);
  while (count) *at++ = digits[--count];
  return at;
}

static void write_line(struct vcd *vcd, char *line, char *end) {
  *end++ = '\n';
  fwrite_unlocked(line, 1, (size_t)(end - line), vcd->options.file);
}

static void write_stamp(struct vcd *vcd, uint64_t picoseconds) {
  char line[LONGEST_LINE];
  line[0] = '#';
  write_line(vcd, line, put_decimal(line + 1, picoseconds));
  vcd->stamp_picoseconds = picoseconds;
}

static void write_value(struct vcd *vcd, struct vcd_signal *signal) {
  const uint64_t value = signal->written = signal->value;
  char line[LONGEST_LINE], *at = line;
  if (signal->value_names) {
    *at++ = 's';
    if (value < signal->value_name_count) {
      const char *name = signal->value_names[value];
      for (int i = 0; i < 64 && name[i]; i++) *at++ = name[i] == ' ' ? '_' : name[i];
    } else {
      at = put_decimal(at, value);
    }
    *at++ = ' ';
  } else if (signal->bits == 1) {
    *at++ = (char)('0' + value);
  } else {
    *at++ = 'b';
    for (int bit = 63 - __builtin_clzll(value | 1); bit >= 0; bit--) *at++ = (char)('0' + (value >> bit & 1));
    *at++ = ' ';
  }
  write_line(vcd, line, put_code(at, (size_t)(signal - vcd->signals)));
}

// The length of a name's scopes, with the last dot.
static int scope_length(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot ? (int)(dot + 1 - name) : 0;
}

struct listed_signal {
  char *scope;
  size_t index;
};

// Scopes in natural order (sm2 before sm10), and each one's signals as they were declared.
static int compare_listed(const void *left, const void *right) {
  const struct listed_signal *a = left, *b = right;
  const int order = strverscmp(a->scope, b->scope);
  return order ? order : (a->index > b->index) - (a->index < b->index);
}

// Each scope is a path such as "gpu.sm0.", or "" for the top.
static void write_scope_change(FILE *file, const char *from, const char *to) {
  size_t shared = 0;
  for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
    if (from[i] == '.') shared = i + 1;
  }
  for (const char *at = from + shared; *at; at++) {
    if (*at == '.') fputs("$upscope $end\n", file);
  }
  for (const char *at = to + shared; *at; at = strchr(at, '.') + 1) {
    fprintf(file, "$scope module %.*s $end\n", (int)strcspn(at, "."), at);
  }
}

static char *copy_text(const char *text, size_t length) { return memcpy(allocate(length + 1, 1), text, length); }

void vcd_list_variables(const struct vcd *vcd, void (*visit)(void *context, const struct vcd_variable *variable),
                        void *context) {
  struct listed_signal *list = allocate(vcd->signal_count, sizeof *list);
  size_t count = 0;
  for (size_t i = 0; i < vcd->signal_count; i++) {
    const char *name = vcd->signals[i].name;
    if (vcd->signals[i].chosen) list[count++] = (struct listed_signal){copy_text(name, (size_t)scope_length(name)), i};
  }
  qsort(list, count, sizeof *list, compare_listed);

  for (size_t i = 0; i < count; i++) {
    const struct vcd_signal *signal = &vcd->signals[list[i].index];
    visit(context, &(struct vcd_variable){signal->name, signal->bits, signal->value_names != NULL, list[i].index});
    free(list[i].scope);
  }
  free(list);
}

struct definitions {
  FILE *file;
  char scope[TRACE_LONGEST_NAME];
};

static void write_definition(void *context, const struct vcd_variable *variable) {
  struct definitions *definitions = context;
  char scope[TRACE_LONGEST_NAME], code[LONGEST_LINE];
  snprintf(scope, sizeof scope, "%.*s", scope_length(variable->name), variable->name);
  write_scope_change(definitions->file, definitions->scope, scope);
  memcpy(definitions->scope, scope, sizeof scope);
  *put_code(code, variable->index) = '\0';
  fprintf(definitions->file, "$var %s %u %s %s $end\n", variable->has_value_names ? "string" : "wire",
          variable->has_value_names ? 1 : variable->bits, code, variable->name + strlen(scope));
}

static void write_header(struct vcd *vcd, uint64_t picoseconds) {
  FILE *file = vcd->options.file;
  fputs("$version gpuvp $end\n$timescale 1ps $end\n", file);
  struct definitions definitions = {.file = file};
  vcd_list_variables(vcd, write_definition, &definitions);
  write_scope_change(file, definitions.scope, "");
  fputs("$enddefinitions $end\n", file);
  write_stamp(vcd, picoseconds);
  fputs("$dumpvars\n", file);
  for (size_t i = 0; i < vcd->signal_count; i++) {
    if (vcd->signals[i].chosen) write_value(vcd, &vcd->signals[i]);
  }
  fputs("$end\n", file);
  vcd->header_written = true;
}

// For a change that comes before the window.
static void set_first_value(struct vcd *vcd, struct change change) {
  struct vcd_signal *signal = &vcd->signals[change.signal - 1];
  if (change.picoseconds < signal->value_picoseconds) return;
  signal->value = change.value;
  signal->value_picoseconds = change.picoseconds;
}

static void write_changes_before(struct vcd *vcd, uint64_t picoseconds) {
  const struct trace_window *window = vcd->options.window;
  vcd->settled_picoseconds = later(vcd->settled_picoseconds, picoseconds);
  size_t count, end = 0;
  const struct change *changes = change_queue_take_before(&vcd->queue, picoseconds, &count);
  while (end < count && changes[end].picoseconds <= window->from_picoseconds) set_first_value(vcd, changes[end++]);
  if (!vcd->header_written && picoseconds > window->from_picoseconds) write_header(vcd, window->from_picoseconds);
  for (size_t first = end; first < count && changes[first].picoseconds <= window->to_picoseconds; first = end) {
    const uint64_t time = changes[first].picoseconds;
    for (; end < count && changes[end].picoseconds == time; end++) {
      vcd->signals[changes[end].signal - 1].value = changes[end].value;
    }
    for (size_t i = first; i < end; i++) {
      struct vcd_signal *signal = &vcd->signals[changes[i].signal - 1];
      if (signal->value == signal->written) continue;
      if (vcd->stamp_picoseconds != time) write_stamp(vcd, time);
      write_value(vcd, signal);
    }
  }
}

static trace_signal declare(struct trace_sink *sink, const char *name, unsigned bits, const char *const *value_names) {
  struct vcd *vcd = (struct vcd *)sink;
  if (vcd->header_written) return 0;
  struct vcd_signal signal = {.name = copy_text(name, strlen(name)),
                              .value_names = value_names,
                              .bits = (unsigned)greater(1, lesser(bits, 64)),
                              .chosen = trace_options_choose(&vcd->options, name)};
  while (value_names && value_names[signal.value_name_count]) signal.value_name_count++;
  if (vcd->signal_count == vcd->signal_capacity) {
    vcd->signal_capacity = 2 * vcd->signal_capacity + 64;
    vcd->signals = reallocate(vcd->signals, vcd->signal_capacity, sizeof signal);
  }
  vcd->signals[vcd->signal_count++] = signal;
  return signal.chosen ? (trace_signal)vcd->signal_count : 0;
}

static void record(struct trace_sink *sink, trace_signal id, uint64_t picoseconds, uint64_t value) {
  struct vcd *vcd = (struct vcd *)sink;
  struct vcd_signal *signal = &vcd->signals[id - 1];
  if (!signal->value_names) value &= UINT64_MAX >> (64 - signal->bits);
  if (change_queue_is_full(&vcd->queue)) write_changes_before(vcd, vcd->options.now_picoseconds(vcd->options.context));
  // Even a record that breaks the rule and comes late must not turn time back.
  const struct change change = {later(picoseconds, vcd->settled_picoseconds), value, id};
  const struct trace_window *window = vcd->options.window;
  if (change.picoseconds > window->to_picoseconds) return;
  // Until the window's start is known, any change may turn out to lie in it.
  if (change.picoseconds > window->from_picoseconds || window->from_picoseconds == NEVER) {
    change_queue_add(&vcd->queue, change);
  } else {
    set_first_value(vcd, change);
  }
}

struct vcd *vcd_create(const struct trace_options *options) {
  struct vcd *vcd = allocate(1, sizeof *vcd);
  vcd->sink = (struct trace_sink){declare, record};
  vcd->options = *options;
  change_queue_init(&vcd->queue);
  return vcd;
}

void vcd_destroy(struct vcd *vcd) {
  for (size_t i = 0; i < vcd->signal_count; i++) free(vcd->signals[i].name);
  free(vcd->signals);
  change_queue_destroy(&vcd->queue);
  free(vcd);
}

struct trace_sink *vcd_sink(struct vcd *vcd) { return &vcd->sink; }

void vcd_finish(struct vcd *vcd) {
  const struct trace_window *window = vcd->options.window;
  const uint64_t end = earlier(vcd->options.now_picoseconds(vcd->options.context), window->to_picoseconds);
  write_changes_before(vcd, end == NEVER ? end : end + 1);
  if (!vcd->header_written) write_header(vcd, window->from_picoseconds == NEVER ? end : window->from_picoseconds);
  if (end > vcd->stamp_picoseconds) write_stamp(vcd, end);
}

const char *vcd_offered_name(const struct vcd *vcd, size_t index) {
  return index < vcd->signal_count ? vcd->signals[index].name : NULL;
}
