// A device unit is the device code of one .cu file, as LLVM bitcode. The file's object carries it in a section that
// the host's linker drops.
#pragma once

#include <stdint.h>

#include "sw/toolchain/system.h"

#define DEVICE_UNIT_SECTION ".llvm.offloading"
#define DEVICE_UNIT_MAGIC 0x55444b47  // "GKDU"
#define DEVICE_UNIT_VERSION 1

// Followed by the bitcode, and by padding to 8 bytes.
struct device_unit_header {
  uint32_t magic;
  uint32_t version;
  uint64_t id;        // the `unit` of kernel_image.h
  uint64_t checksum;  // of the bitcode, which LLVM would trust blindly
  uint64_t bitcode_bytes;
};

// An attribute of the functions whose debugging information is wanted.
#define DEVICE_UNIT_KEEPS_LINES "gpuvp-keeps-lines"

struct device_unit {
  uint64_t id;
  struct bytes bitcode;
  bool from_library;  // its definitions yield to others
};

typedef LIST(struct device_unit) device_unit_list;

// Writes a unit, and gives its id: a hash of the bitcode and of the flags that it was compiled with.
bool device_unit_write(const char *path, struct bytes bitcode, const word_list *flags, uint64_t *id);

// Adds the units of an object, or of all the objects in an archive, but none that the list has. They point into
// `contents`. `path` is for messages.
bool device_units_find(const char *path, struct bytes contents, device_unit_list *units);
