// What the tests of the memory system's C models put round them.
#pragma once

#include <vector>

extern "C" {
#include "models/common/sparse_memory.h"
#include "models/message/message.h"
#include "models/registers/page_table.h"
}

namespace gpuvp::test {

template <class Parameters>
Parameters defaults_of(const parameter_table &table) {
  Parameters parameters{};
  parameter_store_defaults(&table, &parameters);
  return parameters;
}

// Keeps what is sent to it.
struct Mailbox : std::vector<message *> {
  message_port port() {
    return {[](void *self, message *sent) { static_cast<Mailbox *>(self)->push_back(sent); }, this};
  }
};

struct OwnedMemory : sparse_memory {
  explicit OwnedMemory(uint64_t byte_count) : sparse_memory{} { sparse_memory_init(this, byte_count); }
  OwnedMemory(const OwnedMemory &) = delete;
  OwnedMemory &operator=(const OwnedMemory &) = delete;
  ~OwnedMemory() { sparse_memory_destroy(this); }
};

// Builds page tables in the pages that follow the root.
class PageTables {
 public:
  static constexpr uint64_t kRoot = 0x100000;

  explicit PageTables(sparse_memory &memory) : memory_(memory) {}

  // The entry at a level on the way to an address.
  uint64_t &entry(uint64_t virtual_address, unsigned level) {
    uint64_t table = kRoot;
    if (level + 1 < GPU_PAGE_TABLE_LEVELS) {
      uint64_t &above = entry(virtual_address, level + 1);
      if (!above) above = (last_table_ += GPU_BASE_PAGE_BYTES) | GPU_PAGE_VALID;
      table = above & GPU_PAGE_ADDRESS_MASK;
    }
    return reinterpret_cast<uint64_t *>(memory_.bytes + table)[gpu_page_table_index(virtual_address, level)];
  }

  uint64_t map(uint64_t virtual_address, uint64_t page, uint64_t flags = 0) {
    return entry(virtual_address, flags & GPU_PAGE_LARGE ? 1 : 0) = page | flags | GPU_PAGE_VALID;
  }

 private:
  sparse_memory &memory_;
  uint64_t last_table_ = kRoot;
};

}  // namespace gpuvp::test
