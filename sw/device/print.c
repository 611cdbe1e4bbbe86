// printf and assert in kernels: appends records to the print buffer.
#include <stdarg.h>

#include "models/registers/kernel_abi.h"
#include "sw/device/print_buffer.h"
#include "sw/device/print_conversion.h"

// The device linker knows these two by name, and sends the calls of printf to the second.
struct print_buffer __gpuvp_print_buffer;
int __gpuvp_printf(const char *format, ...);

// Only counts while `words` is NULL.
struct writer {
  uint64_t *words;
  uint64_t count, limit;
};

static void write_word(struct writer *writer, uint64_t word) {
  // Another thread may lengthen a text between the counting and the writing.
  if (writer->count < writer->limit) writer->words[writer->count] = word;
  writer->count++;
}

static void write_text(struct writer *writer, const char *text) {
  uint64_t word = 0;
  for (unsigned shift = 0; *text; text++) {
    word |= (uint64_t)(unsigned char)*text << shift;
    shift += 8;
    if (shift < 64) continue;
    write_word(writer, word);
    word = shift = 0;
  }
  write_word(writer, word);
}

// Returns the number of arguments. In this ABI every one of them, a double too, lies in one integer slot.
static int write_body(struct writer *writer, const char *format, va_list given) {
  va_list arguments;
  va_copy(arguments, given);
  int count = 0;
  write_text(writer, format);
  while (*format) {
    if (*format != '%') {
      format++;
      continue;
    }
    struct print_conversion conversion = print_scan(format);
    format = conversion.end;
    if (conversion.argument == PRINT_NOTHING) continue;
    for (unsigned i = 0; i < conversion.stars; i++) write_word(writer, va_arg(arguments, uint64_t));
    if (conversion.argument == PRINT_TEXT) {
      const char *text = va_arg(arguments, const char *);
      write_text(writer, text ? text : "(null)");
    } else {
      write_word(writer, va_arg(arguments, uint64_t));
    }
    count += (int)conversion.stars + 1;
  }
  va_end(arguments);
  return count;
}

static int append(enum print_stream stream, const char *format, va_list arguments) {
  struct print_buffer *buffer = &__gpuvp_print_buffer;
  struct writer counter = {.count = 1};
  int count = write_body(&counter, format, arguments);
  uint64_t bytes = counter.count * 8;
  uint64_t offset = __atomic_fetch_add(&buffer->used_bytes, bytes, __ATOMIC_RELAXED);
  if (offset >= buffer->capacity_bytes) return count;

  struct print_record *record = (struct print_record *)(buffer->address + offset);
  bool fits = bytes <= buffer->capacity_bytes - offset;
  *record = (struct print_record){fits ? (uint32_t)bytes : 0, stream};
  if (fits) write_body(&(struct writer){(uint64_t *)record, 1, counter.count}, format, arguments);
  return count;
}

// As in CUDA, returns the number of arguments and not of characters.
int __gpuvp_printf(const char *format, ...) {
  if (!format) return -1;
  va_list arguments;
  va_start(arguments, format);
  int count = append(PRINT_OUTPUT, format, arguments);
  va_end(arguments);
  return count;
}

static void print_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append(PRINT_ERROR, format, arguments);
  va_end(arguments);
}

#define READ_REGISTER(number)                           \
  ({                                                    \
    uint64_t value;                                     \
    __asm__("csrr %0, %1" : "=r"(value) : "i"(number)); \
    value;                                              \
  })
#define READ_TRIPLE(x) READ_REGISTER(x), READ_REGISTER(x + 1), READ_REGISTER(x + 2)

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  print_error("%s:%u: %s: block: [%lu,%lu,%lu], thread: [%lu,%lu,%lu] Assertion `%s` failed.\n", file, line, function,
              READ_TRIPLE(KERNEL_CSR_BLOCK_INDEX_X), READ_TRIPLE(KERNEL_CSR_THREAD_INDEX_X), condition);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __builtin_trap();
}
