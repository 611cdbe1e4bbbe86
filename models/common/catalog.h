// Every parameter table and counter table in models/, collected by the build. Each list ends with NULL.
#pragma once

#include "models/common/counter.h"
#include "models/common/parameter.h"

extern const struct parameter_table *const parameter_catalog[];
extern const struct counter_table *const counter_catalog[];
