// The GPU's device file, and the services that its driver runs on.
#pragma once

#include "models/registers/driver_options.h"
#include "sw/firmware/files/file.h"

// Keeps the options for the first open, which starts the driver.
void gpu_configure(const struct driver_options *options);
long gpu_open(struct file *file);
