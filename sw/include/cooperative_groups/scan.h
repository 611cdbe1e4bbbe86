// inclusive_scan and exclusive_scan, which lie beside the reductions.
#pragma once

#include "reduce.h"
