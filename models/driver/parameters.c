#include "models/driver/parameters.h"

DEFINE_PARAMETER_TABLE(driver, DRIVER_OPTIONS, NULL);
_Static_assert(sizeof(struct driver_parameters) == sizeof(struct driver_options), "the one is copied into the other");

const char *driver_pages_name(uint32_t index) {
  static const char *const names[DRIVER_PAGES_COUNT] = {
      [DRIVER_PAGES_BASE] = "base", [DRIVER_PAGES_LARGE] = "large", [DRIVER_PAGES_MOSAIC] = "mosaic"};
  return index < DRIVER_PAGES_COUNT ? names[index] : NULL;
}

const char *driver_compaction_name(uint32_t index) {
  static const char *const names[] = {[DRIVER_COMPACTION_NONE] = "none",
                                      [DRIVER_COMPACTION_CAC] = "cac",
                                      [DRIVER_COMPACTION_CAC_BC] = "cac-bc",
                                      [DRIVER_COMPACTION_CAC_IDEAL] = "cac-ideal"};
  return index < DRIVER_COMPACTION_COUNT ? names[index] : NULL;
}

const char *driver_prefetcher_name(uint32_t index) {
  static const char *const names[] = {[DRIVER_PREFETCHER_TREE] = "tree", [DRIVER_PREFETCHER_NONE] = "none"};
  return index < DRIVER_PREFETCHER_COUNT ? names[index] : NULL;
}

const char *driver_victims_name(uint32_t index) {
  static const char *const names[] = {[DRIVER_VICTIMS_MIGRATION] = "migration", [DRIVER_VICTIMS_ACCESS] = "access"};
  return index < DRIVER_VICTIMS_COUNT ? names[index] : NULL;
}

const char *driver_files_name(uint32_t index) {
  static const char *const names[] = {[DRIVER_FILES_NVME] = "nvme", [DRIVER_FILES_DIRECT] = "direct"};
  return index < DRIVER_FILES_COUNT ? names[index] : NULL;
}

const char *driver_transfer_name(uint32_t index) {
  static const char *const names[] = {[DRIVER_TRANSFER_ADAPTIVE] = "adaptive",
                                      [DRIVER_TRANSFER_PAGE] = "page",
                                      [DRIVER_TRANSFER_CLUSTER] = "cluster",
                                      [DRIVER_TRANSFER_BLOCK] = "block"};
  return index < DRIVER_TRANSFER_COUNT ? names[index] : NULL;
}
