#define LANE_LOOPS_NAME lane_loops_portable
#include "models/sm/lane_loops.h"
