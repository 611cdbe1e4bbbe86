#include "sw/firmware/machine/simulator.h"

// Long enough for most lines to go out in one piece.
struct line {
  char text[256];
  size_t length;
};

static void flush(struct line *line) {
  SEMIHOST(WRITE, SEMIHOSTING_STDERR, (uintptr_t)line->text, line->length, SEMIHOSTING_NO_OFFSET);
  line->length = 0;
}

static void put(struct line *line, char character) {
  if (line->length == sizeof line->text) flush(line);
  line->text[line->length++] = character;
}

static void put_text(struct line *line, const char *text) {
  while (*text) put(line, *text++);
}

static void put_number(struct line *line, uint64_t value, unsigned base) {
  if (value >= base) put_number(line, value / base, base);
  put(line, "0123456789abcdef"[value % base]);
}

void report(const char *format, ...) {
  struct line line = {.length = 0};
  put_text(&line, "gpuvp: ");
  va_list arguments;
  va_start(arguments, format);
  for (; *format; format++) {
    if (*format != '%') {
      put(&line, *format);
    } else if (*++format == 's') {
      put_text(&line, va_arg(arguments, const char *));
    } else {
      put_number(&line, va_arg(arguments, uint64_t), *++format == 'x' ? 16 : 10);
    }
  }
  va_end(arguments);
  put(&line, '\n');
  flush(&line);
}

void end_run(int status) {
  for (;;) SEMIHOST(SYS_EXIT, SEMIHOSTING_APPLICATION_EXIT, (uint64_t)status);
}

void refuse_run(void) {
  for (;;) SEMIHOST(SYS_EXIT, SEMIHOSTING_INTERNAL_ERROR, STATUS_PLATFORM_ERROR);
}
