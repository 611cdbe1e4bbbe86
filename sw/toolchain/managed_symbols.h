// Clang keeps a device variable's stand-in to the file that defines it. That of a `__managed__` variable is the
// variable itself, which other files' host code may use.
#pragma once

#include "sw/toolchain/job.h"

// Makes those that are not static global.
bool export_managed_variables(struct job *job, const char *object);
