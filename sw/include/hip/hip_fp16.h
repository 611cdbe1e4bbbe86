// Half precision in HIP, which is CUDA's.
#pragma once

#include "../cuda_fp16.h"
