#include "models/driver/parameters.h"

DEFINE_PARAMETER_TABLE(driver, DRIVER_PARAMETERS, NULL);

const char *driver_pages_name(uint32_t index) {
  static const char *const names[DRIVER_PAGES_COUNT] = {[DRIVER_PAGES_BASE] = "base", [DRIVER_PAGES_LARGE] = "large"};
  return index < DRIVER_PAGES_COUNT ? names[index] : NULL;
}
