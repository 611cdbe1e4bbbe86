// Each program's share of the SMs. The GPU is cut into `driver.sm_shares` equal runs of SMs, and a program keeps one
// for as long as it has a context, so the count of SMs that it was told stays true.
#pragma once

#include "sw/driver/state.h"

// Gives a new context its `program`, `share` and `sms`, and tells the GPU. It takes the share that the fewest use.
void driver_share_assign(struct gpuvp_context *context);
