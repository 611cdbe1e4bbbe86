#include "sw/firmware/files/console.h"

#include <linux/errno.h>

#include "sw/firmware/machine/simulator.h"
#include "sw/firmware/memory/heap.h"

// Whatever the simulator's streams are, the console has the device number of a pseudo-terminal, and answers no ioctl.
// glibc then buffers it by lines, so that a crash loses no finished line, while isatty() says no, so that programs
// keep their colours out of files.
enum { PSEUDO_TERMINAL_DEVICE = 136 << 8 };

// A longer line goes out in pieces.
enum { LINE_BYTES = 0x10000 };

struct console {
  unsigned stream;
  char *line;  // NULL unless output goes by whole lines
  uint64_t line_length;
};

static long send(const struct console *console, const char *text, uint64_t bytes) {
  return SEMIHOST(WRITE, console->stream, (uintptr_t)text, bytes, SEMIHOSTING_NO_OFFSET);
}

static long send_line(struct console *console) {
  uint64_t length = console->line_length;
  console->line_length = 0;
  long sent = send(console, console->line, length);
  return sent >= 0 && (uint64_t)sent < length ? -EIO : sent;
}

static long transfer(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  (void)offset;
  struct console *console = file->object;
  if (direction == FILE_READ) return SEMIHOST(READ, console->stream, (uintptr_t)buffer, bytes, SEMIHOSTING_NO_OFFSET);
  if (!console->line) return send(console, buffer, bytes);

  for (const char *next = buffer, *end = next + bytes; next < end; next++) {
    console->line[console->line_length++] = *next;
    long sent = *next == '\n' || console->line_length == LINE_BYTES ? send_line(console) : 0;
    if (sent < 0) return sent;
  }
  return (long)bytes;
}

static long console_status(struct file *file, struct file_status *status) {
  (void)file;
  *status = (struct file_status){.mode = DEVICE_MODE, .device = PSEUDO_TERMINAL_DEVICE};
  return 0;
}

static long close(struct file *file) {
  struct console *console = file->object;
  long result = 0;
  if (console->line_length) {
    console->line[console->line_length++] = '\n';  // or another program's line would go on from it
    result = send_line(console);
  }
  heap_give(console->line, LINE_BYTES);
  heap_give(console, sizeof *console);
  return result < 0 ? result : 0;
}

long console_open(struct file *file, unsigned stream, bool whole_lines) {
  static const struct file_type type = {.status = console_status, .transfer = transfer, .close = close};
  struct console *console = heap_take(sizeof *console);
  if (!console) return -ENOMEM;
  console->stream = stream;
  if (whole_lines && stream != SEMIHOSTING_STDIN && !(console->line = heap_take(LINE_BYTES))) {
    heap_give(console, sizeof *console);
    return -ENOMEM;
  }
  file->type = &type;
  file->object = console;
  return 0;
}
