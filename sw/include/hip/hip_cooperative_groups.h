// Cooperative groups in HIP, which are CUDA's.
#pragma once

#include "../cooperative_groups.h"
