// A host core's parameters and counters.
#pragma once

#include "models/common/counter.h"
#include "models/common/parameter.h"

// clang-format off
#define HART_PARAMETERS(X) \
  X(HERTZ, clock_hertz, "host.clock", 2500 * MEGAHERTZ, RANGE(MEGAHERTZ, 10000 * MEGAHERTZ), \
    "Clock of the host's cores, caches and bus") \
  X(CYCLES, quantum_cycles, "host.quantum_cycles", 5000, RANGE(1, 100000000), \
    "How far a core runs ahead of the rest of the machine") \
  X(CYCLES, multiply_cycles, "host.integer_multiply.latency_cycles", 3, RANGE(1, 1000), \
    "Latency of integer multiplication") \
  X(CYCLES, divide_cycles, "host.integer_divide.latency_cycles", 16, RANGE(1, 1000), \
    "Latency of integer division, which is not pipelined") \
  X(CYCLES, float_cycles, "host.float.latency_cycles", 4, RANGE(1, 1000), "Latency of floating-point arithmetic") \
  X(CYCLES, float_divide_cycles, "host.float_divide.latency_cycles", 14, RANGE(1, 1000), \
    "Latency of floating-point division and square root, which are not pipelined") \
  X(CYCLES, redirect_cycles, "host.redirect_cycles", 8, RANGE(0, 1000), \
    "Cycles lost to a misprediction, a trap, a return from one, sfence.vma or fence.i") \
  X(FLAG, trace_every_instruction, "host.trace_every_instruction", false, TRUE_OR_FALSE, \
    "Whether a waveform shows every PC, rather than one for each quantum, trap and device access")

#define HART_COUNTERS(X) \
  X(cycles, "host.cycles", "cycles", BOTH_MODES, "Cycles for which host cores were awake") \
  X(instructions, "host.instructions", "instructions", BOTH_MODES, "Instructions that host cores retired") \
  X(exceptions, "host.exceptions", "traps", BOTH_MODES, "Exceptions, with system calls and page faults") \
  X(interrupts, "host.interrupts", "traps", BOTH_MODES, "Interrupts taken as traps") \
  X(mispredictions, "host.mispredictions", "instructions", AT_ONLY, "Mispredicted branches and indirect jumps")
// clang-format on
DECLARE_PARAMETERS(hart, HART_PARAMETERS);
DECLARE_COUNTERS(hart, HART_COUNTERS);
