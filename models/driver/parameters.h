// The driver's parameters. The driver itself is software, in sw/driver; it gets them as a struct driver_options.
#pragma once

#include "models/common/parameter.h"
#include "models/registers/driver_options.h"

const char *driver_pages_name(uint32_t index);
const char *driver_compaction_name(uint32_t index);
const char *driver_prefetcher_name(uint32_t index);
const char *driver_victims_name(uint32_t index);
const char *driver_files_name(uint32_t index);
const char *driver_transfer_name(uint32_t index);

DECLARE_PARAMETERS(driver, DRIVER_OPTIONS);
