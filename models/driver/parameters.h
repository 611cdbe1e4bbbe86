// The driver's parameters. The driver itself is software, in sw/driver; it gets them as a struct driver_options.
#pragma once

#include "models/common/parameter.h"
#include "models/registers/driver_options.h"

const char *driver_pages_name(uint32_t index);

#define DRIVER_PARAMETERS(X)                                                       \
  X(CHOICE, pages, "driver.pages", DRIVER_PAGES_LARGE, CHOICES(driver_pages_name), \
    "The pages that back GPU memory: base (4 KiB) or large (2 MiB)")
DECLARE_PARAMETERS(driver, DRIVER_PARAMETERS);
