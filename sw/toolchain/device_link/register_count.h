// How many of NVIDIA's 32-bit registers a function would need: the most that its live values take at any instruction.
#pragma once

#include "models/isa/flow.h"

struct register_count {
  uint32_t words;
  uint32_t words_across_calls;  // what a callee's come on top of
};

struct register_count count_registers(const struct flow *flow);
