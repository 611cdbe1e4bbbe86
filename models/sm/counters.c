#include "models/sm/counters.h"

DEFINE_COUNTER_TABLE(sm, SM_COUNTERS);
DEFINE_COUNTER_TABLE(sm_stall, SM_STALL_COUNTERS);
DEFINE_COUNTER_TABLE(sm_arithmetic, SM_ARITHMETIC_COUNTERS);

#define STALL_NAME(X, NAME, name, help) #name,
const char *const warp_state_names[] = {"idle", "issuing", WARP_STALLS(STALL_NAME, ) NULL};
