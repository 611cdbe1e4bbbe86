// The flattened device tree that describes the board to firmware, with the bindings that Linux uses where there are
// any.
#pragma once

#include <stdint.h>

struct device_tree_facts {
  uint32_t cores;
  uint64_t core_hertz;
  uint64_t ram_bytes;
  uint64_t gpu_memory_bytes;
  uint64_t reserved_address;  // from here to the end of RAM lie the boot block and the tree
};

// Whole pages that are sure to hold it.
uint64_t device_tree_bytes(uint32_t cores);

// `tree` is aligned to 8 bytes, and has device_tree_bytes().
void device_tree_write(void *tree, const struct device_tree_facts *facts);
