#include "models/gpu/shape.h"

DEFINE_PARAMETER_TABLE(gpu, GPU_PARAMETERS, NULL);
