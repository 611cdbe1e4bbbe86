// The driver's settings, as the platform hands them to the firmware and the firmware to the driver.
#pragma once

#include <stdint.h>

// The values of `driver.pages`. sw/driver/page_policy.c has a row for each.
enum driver_pages { DRIVER_PAGES_BASE, DRIVER_PAGES_LARGE, DRIVER_PAGES_COUNT };

struct driver_options {
  uint32_t pages;  // enum driver_pages
};
