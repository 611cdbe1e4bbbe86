// What the kernels' cache hints do in a bank, whatever its replacement policy: write-buffering, read-bypassing and
// streaming.
//
// Write-buffering and read-bypassing are those of Hyojin Choi, Jaewoo Ahn and Wonyong Sung, "Reducing off-chip memory
// traffic by selective cache management scheme in GPGPUs", GPGPU-5, 2012.
#pragma once

#include "models/l2/l2.h"

// The bits of a line's `note`.
enum {
  LINE_IS_BUFFERED = 1,  // the C bit: no store may replace it
  LINE_IS_STREAMED = 2,  // it is replaced first
};

// The hint as far as the bank honours it.
static inline uint8_t hint_in_force(const struct l2_parameters *parameters, uint8_t hint) {
  bool is_ignored = (hint == CACHE_HINT_BUFFER && !parameters->write_buffering) ||
                    (hint == CACHE_HINT_BYPASS && !parameters->read_bypass);
  return is_ignored ? CACHE_HINT_NONE : hint;
}

// Brings the marks of a line up to date with an access that has found or filled it.
void hints_mark(struct l2_bank *bank, struct cache_line *line, uint8_t hint, bool is_load_hit);

// The way that a new line should take, or CACHE_BYPASS.
uint32_t hints_choose_way(struct l2_bank *bank, uint32_t set, const struct cache_request *request, bool is_store);

void hints_unbuffer_all(struct l2_bank *bank);
