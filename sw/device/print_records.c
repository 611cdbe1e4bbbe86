// Formats what kernels printed. This file runs on the host, as part of the runtime.
#include <string.h>

#include "sw/device/print_buffer.h"
#include "sw/device/print_conversion.h"

enum { MAX_CONVERSION_BYTES = 64 };

// What is left of a record. Past its end, numbers read as 0 and texts as empty.
struct reader {
  const char *at, *end;
};

static uint64_t read_number(struct reader *reader) {
  uint64_t number = 0;
  if (reader->at == reader->end) return 0;
  memcpy(&number, reader->at, sizeof number);
  reader->at += sizeof number;
  return number;
}

static const char *read_text(struct reader *reader) {
  const char *text = reader->at;
  const char *last = memchr(text, 0, (size_t)(reader->end - text));
  if (!last) return "";
  reader->at += ((last - text) / 8 + 1) * 8;
  return text;
}

// Writes the conversion at `start` again, with a number in place of each star. False if it is too long.
static bool resolve_stars(const char *start, const struct print_conversion *conversion, struct reader *reader,
                          char format[MAX_CONVERSION_BYTES]) {
  int length = 0;
  for (const char *at = start; at < conversion->options_end; at++) {
    if (length > MAX_CONVERSION_BYTES - 16) return false;
    if (*at != '*') {
      format[length++] = *at;
      continue;
    }
    int number = (int)read_number(reader);
    if (number < 0 && at[-1] == '.') {
      length--;  // a negative precision counts as none
    } else if (number != 0) {
      length += snprintf(format + length, 12, "%d", number);
    }
  }
  char letter = conversion->end[-1];
  const char *size = "";
  if (conversion->argument == PRINT_INTEGER && letter != 'c') {
    const char *given = conversion->options_end;
    size = conversion->wide ? "l" : given[0] != 'h' ? "" : given[1] == 'h' ? "hh" : "h";
  }
  snprintf(format + length, 4, "%s%c", size, letter);
  return true;
}

static void print_conversion(const char *start, const struct print_conversion *conversion, struct reader *reader,
                             FILE *stream) {
  char format[MAX_CONVERSION_BYTES];
  if (conversion->argument == PRINT_NOTHING || !resolve_stars(start, conversion, reader, format)) {
    fwrite(start, 1, start[1] == '%' ? 1 : (size_t)(conversion->end - start), stream);
    return;
  }
  if (conversion->argument == PRINT_TEXT) {
    fprintf(stream, format, read_text(reader));
    return;
  }
  union {
    uint64_t bits;
    double real;
    void *pointer;
  } number = {read_number(reader)};
  if (conversion->argument == PRINT_FLOAT) {
    fprintf(stream, format, number.real);
  } else if (conversion->argument == PRINT_POINTER) {
    fprintf(stream, format, number.pointer);
  } else if (conversion->wide && conversion->end[-1] != 'c') {
    fprintf(stream, format, number.bits);
  } else {
    fprintf(stream, format, (int)number.bits);
  }
}

static void print_record(struct reader reader, FILE *stream) {
  for (const char *at = read_text(&reader); *at;) {
    size_t plain = strcspn(at, "%");
    fwrite(at, 1, plain, stream);
    at += plain;
    if (!*at) break;
    struct print_conversion conversion = print_scan(at);
    print_conversion(at, &conversion, &reader, stream);
    at = conversion.end;
  }
}

void gpuvp_print_records(const void *records, size_t bytes, FILE *output, FILE *error) {
  struct print_record record;
  for (const char *at = records; bytes >= sizeof record; at += record.bytes, bytes -= record.bytes) {
    memcpy(&record, at, sizeof record);
    if (record.bytes < sizeof record || record.bytes > bytes || record.bytes % 8) return;
    print_record((struct reader){at + sizeof record, at + record.bytes}, record.stream == PRINT_ERROR ? error : output);
  }
}
