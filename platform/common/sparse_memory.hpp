// A sparse_memory that releases its bytes.
#pragma once

#include <cstdint>

extern "C" {
#include "models/common/sparse_memory.h"
}

namespace gpuvp {

struct SparseMemory : sparse_memory {
  explicit SparseMemory(uint64_t byte_count) : sparse_memory{} { sparse_memory_init(this, byte_count); }
  SparseMemory(const SparseMemory &) = delete;
  SparseMemory &operator=(const SparseMemory &) = delete;
  ~SparseMemory() { sparse_memory_destroy(this); }
};

}  // namespace gpuvp
