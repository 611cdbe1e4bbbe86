// What the tests of the GPU's C models put round them.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "platform/common/sparse_memory.hpp"

extern "C" {
#include "models/common/parameter.h"
#include "models/hub/requests.h"
#include "models/registers/page_table.h"
}

namespace gpuvp::test {

template <class Parameters>
Parameters defaults(const parameter_table &table) {
  Parameters parameters{};
  parameter_store_defaults(&table, &parameters);
  return parameters;
}

// Keeps what a model sends through a port.
struct Outbox : std::deque<message *> {
  message_port port() {
    return {[](void *self, message *sent) { static_cast<Outbox *>(self)->push_back(sent); }, this};
  }
  message *take() {
    message *first = at(0);
    pop_front();
    return first;
  }
};

// Makes a request its own answer, as message_reply does.
inline message *answered(message *request, uint64_t cycle) {
  std::swap(request->source, request->destination);
  request->is_reply = true;
  request->cycle = cycle;
  return request;
}

// Performs a DMA on the host's memory, which starts at address 0, and refuses one that runs past its end.
inline message *perform_dma(message *request, std::vector<uint8_t> &host, uint64_t latency_cycles) {
  const dma &transfer = *reinterpret_cast<dma *>(request);
  request->failed = request->address + transfer.bytes > host.size();
  if (!request->failed && transfer.is_write) std::copy_n(transfer.data, transfer.bytes, &host[request->address]);
  if (!request->failed && !transfer.is_write) std::copy_n(&host[request->address], transfer.bytes, transfer.data);
  return answered(request, request->cycle + latency_cycles);
}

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
