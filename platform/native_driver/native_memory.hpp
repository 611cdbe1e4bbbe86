// The memory that a natively compiled driver gets: a stretch of the platform's RAM for DMA, and the C heap for the
// rest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <set>
#include <vector>

extern "C" {
#include "sw/driver/driver.h"
}

namespace gpuvp {

// RAM that the GPU reaches from `bus_address` on, a multiple of 4 KiB, and this program through `bytes`.
struct DmaRegion {
  uint8_t *bytes;
  uint64_t bus_address, size;
};

class NativeMemory {
 public:
  explicit NativeMemory(const DmaRegion &region) : region_(region), taken_(region.size / GPUVP_HOST_PAGE_BYTES) {}
  NativeMemory(const NativeMemory &) = delete;
  NativeMemory &operator=(const NativeMemory &) = delete;
  // A simulation may end at any time, with the driver in mid-call.
  ~NativeMemory() {
    for (void *block : blocks_) std::free(block);
  }

  void *allocate(size_t bytes) { return *blocks_.insert(std::calloc(1, bytes)).first; }
  void release(void *block) {
    blocks_.erase(block);
    std::free(block);
  }

  // Whole pages, zeroed; null if there are none.
  void *allocate_dma(size_t bytes, uint64_t *bus_address) {
    const auto first = std::search_n(taken_.begin(), taken_.end(), pages_for(bytes), false);
    if (first == taken_.end()) return nullptr;
    std::fill_n(first, pages_for(bytes), true);
    const uint64_t offset = static_cast<uint64_t>(first - taken_.begin()) * GPUVP_HOST_PAGE_BYTES;
    *bus_address = region_.bus_address + offset;
    return std::memset(region_.bytes + offset, 0, pages_for(bytes) * GPUVP_HOST_PAGE_BYTES);
  }
  void release_dma(void *pages, size_t bytes) {
    const ptrdiff_t page = (static_cast<uint8_t *>(pages) - region_.bytes) / ptrdiff_t{GPUVP_HOST_PAGE_BYTES};
    std::fill_n(taken_.begin() + page, pages_for(bytes), false);
  }

  // Pages that go back when the pointer does.
  using Pages = std::unique_ptr<uint8_t, std::function<void(uint8_t *)>>;
  Pages borrow(size_t bytes) {
    uint64_t bus_address = 0;
    return {static_cast<uint8_t *>(allocate_dma(bytes, &bus_address)),
            [this, bytes](uint8_t *pages) { release_dma(pages, bytes); }};
  }

  // A process's addresses are this program's own pointers. Returns how many of the bytes lie in the region.
  uint64_t pin(uint64_t address, uint64_t bytes, uint64_t *bus_address) const {
    const uint64_t offset = address - reinterpret_cast<uintptr_t>(region_.bytes);
    *bus_address = region_.bus_address + offset;
    return offset < region_.size ? std::min(bytes, region_.size - offset) : 0;
  }

 private:
  static size_t pages_for(size_t bytes) { return (bytes + GPUVP_HOST_PAGE_BYTES - 1) / GPUVP_HOST_PAGE_BYTES; }

  DmaRegion region_;
  std::vector<bool> taken_;
  std::set<void *> blocks_;
};

}  // namespace gpuvp
