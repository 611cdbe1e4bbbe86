// The real bytes of a line, on their way between its L2 bank and an SM that holds the line's mutex.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "models/gpu/shape.h"

struct line_transfer {
  uint8_t bytes[LINE_BYTES];
  uint8_t modified[LINE_BYTES];  // in a write-back, not zero for each byte that is to be written
};

// What the bank does with the line in memory.
static inline void line_transfer_perform(struct line_transfer *transfer, bool is_write_back, uint8_t *line) {
  if (!is_write_back) {
    memcpy(transfer->bytes, line, LINE_BYTES);
    return;
  }
  for (unsigned byte = 0; byte < LINE_BYTES; byte++) {
    if (transfer->modified[byte]) line[byte] = transfer->bytes[byte];
  }
}
