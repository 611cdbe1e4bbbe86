// A token that rotates among some nodes, with their busy wire. Its position is computed from the time: it goes round
// once in each period, not counting the cycles for which the wire is high. Since it waits for the wire rather than
// passing nodes that may not use it, every node gets a turn in every rotation.
#pragma once

#include <stdint.h>

#include "models/common/cycles.h"
#include "models/trace/trace.h"

struct token {
  uint32_t nodes;
  uint32_t period_cycles;  // at least `nodes`
  uint64_t halted_cycles;  // in all, once the wire is low again
  uint64_t quiet_cycle;    // from which the wire is low
  uint64_t traced_cycle;   // up to which its position is in the waveform
  trace_signal position_signal, busy_signal;
};

static inline uint32_t token_phase(const struct token *token, uint64_t quiet_cycle) {
  return (uint32_t)((quiet_cycle - token->halted_cycles) % token->period_cycles);
}

// The first cycle from `cycle` on in which the token reaches a node, unless the wire rises again before then.
static inline uint64_t token_turn(const struct token *token, uint32_t node, uint64_t cycle) {
  uint32_t period = token->period_cycles, turn_phase = node * period / token->nodes;
  cycle = later(cycle, token->quiet_cycle);
  return cycle + (turn_phase + period - token_phase(token, cycle)) % period;
}

// The node that the token has last reached, in a cycle in which the wire is low.
static inline uint32_t token_position(const struct token *token, uint64_t quiet_cycle) {
  return ((token_phase(token, quiet_cycle) + 1) * token->nodes - 1) / token->period_cycles;
}

// The node that has the token in `cycle` keeps the wire high until `last_cycle`.
static inline void token_halt(struct token *token, uint64_t cycle, uint64_t last_cycle) {
  token->halted_cycles += last_cycle - cycle;
  token->quiet_cycle = last_cycle + 1;
}
