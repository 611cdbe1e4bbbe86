// How printf in a kernel reaches the host. Threads append records to a buffer in GPU memory. Once the kernel has
// ended, the host copies out the `print_buffer_filled` bytes, formats them, and sets `used_bytes` back to 0.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Lies in the kernel image's data. The host sets `address` and `capacity_bytes` before it launches a kernel that
// prints; until then every record is dropped.
struct print_buffer {
  uint64_t address;         // aligned to 8 bytes
  uint64_t capacity_bytes;  // a multiple of 8
  uint64_t used_bytes;      // raised by an atomic add. Beyond the capacity, records were dropped
};

enum print_stream { PRINT_OUTPUT, PRINT_ERROR };

// Followed by the format, and then by each argument: 8 bytes for a number, or the text itself for %s. Each text ends
// with a NUL and is padded to 8 bytes.
struct print_record {
  uint32_t bytes;   // of the whole record. 0 stands for the first record that did not fit, and ends the buffer
  uint32_t stream;  // an `enum print_stream`
};

static inline uint64_t print_buffer_filled(const struct print_buffer *buffer) {
  return buffer->used_bytes < buffer->capacity_bytes ? buffer->used_bytes : buffer->capacity_bytes;
}

// For the host, in print_records.c. Formats a copy of the records, which a faulty kernel may have damaged.
void gpuvp_print_records(const void *records, size_t bytes, FILE *output, FILE *error);
