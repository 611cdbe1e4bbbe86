// From a loop's profile to how its dependences are handled, and to the speedup that it should then have. The three
// estimates are those of Wang, Dai, Yellajyosula, Zhai and Yew (LCPC 2005), and differ in the cost of synchronising.
#pragma once

#include "models/loops/profile.h"

enum estimate {
  ESTIMATE_I,    // the number of instructions that are synchronised
  ESTIMATE_II,   // the longest stall
  ESTIMATE_III,  // the longest stall, had a compiler moved all other instructions out of the way
  ESTIMATE_COUNT,
};

// In instructions, for one iteration.
struct iteration_costs {
  double work;
  double synchronisation[ESTIMATE_COUNT];
  double misspeculation;
};

// A register is predicted if its change is seldom a surprise, and otherwise forwarded.
bool is_predicted(const struct loop_profile *profile, unsigned index);
// A load is synchronised if it often needs a recent iteration's store, and otherwise speculated.
bool is_synchronised(const struct loop_profile *profile, const struct memory_dependence *load);

// The profile must have a sampled iteration.
struct iteration_costs estimate_costs(const struct loop_profile *profile);

struct speculation_shape {
  double cores, thread_overhead;
};

// Of an invocation with this many iterations, each of this much work. The costs are scaled to that.
double estimate_speedup(const struct iteration_costs *costs, enum estimate estimate, struct speculation_shape shape,
                        double iterations, double work);

// The share of the program's time that is saved.
static inline double benefit_of(double coverage, double speedup) { return coverage * (1 - 1 / speedup); }
static inline double program_speedup(double benefit) { return 1 / (1 - benefit); }
