// The driver's services for a native program, all but the registers and the waiting.
//
// A process's addresses are this program's own pointers. Bus addresses are made up, with a gap after every few
// pinned pages, and DMA reaches a page only while it is pinned or allocated for DMA.
#pragma once

#include <cstdint>
#include <map>
#include <set>

extern "C" {
#include "sw/driver/driver.h"
#include "sw/driver/ioctl.h"
}

namespace gpuvp::test {

class NativeHost {
 public:
  static constexpr uint64_t kPageBytes = GPUVP_HOST_PAGE_BYTES;

  NativeHost(const NativeHost &) = delete;
  NativeHost &operator=(const NativeHost &) = delete;
  virtual ~NativeHost() = default;

  gpuvp_services services();

  // False if any byte is out of the GPU's reach.
  bool dma(uint64_t bus_address, void *bytes, uint64_t count, bool write);

  size_t blocks_held() const { return blocks_.size(); }
  size_t pages_in_reach() const { return reachable_.size(); }

  uint64_t contiguous_pages = 3;
  std::set<uint64_t> bad_pages;   // by address: as if the process had not mapped them
  int64_t allocations_left = -1;  // negative for no limit

 protected:
  NativeHost() = default;

  virtual uint32_t read_register(uint32_t offset) = 0;
  virtual void write_register(uint32_t offset, uint32_t value) = 0;
  virtual void sleep_until(uint64_t deadline_ns) = 0;
  virtual uint64_t time_ns() = 0;
  virtual void wake_all() {}
  virtual void lock();
  virtual void unlock();

 private:
  struct Page {
    uint8_t *bytes;
    unsigned holds;
  };

  void *allocate(size_t bytes, size_t alignment);
  void release(void *memory, size_t bytes);
  void *allocate_dma(size_t bytes, uint64_t *bus_address);
  void release_dma(void *memory, size_t bytes);
  uint64_t pin(uint64_t address, uint64_t bytes, uint64_t *bus_address);
  void unpin(uint64_t bus_address, uint64_t bytes);
  bool is_mapped(uint64_t address, uint64_t bytes) const;

  bool locked_ = false;
  std::map<void *, size_t> blocks_;
  std::map<uint64_t, uint64_t> bus_address_of_;  // of each page that was ever pinned, and of each DMA block
  std::map<uint64_t, Page> reachable_;           // by bus address
  uint64_t next_bus_address_ = 0x80000000, pages_since_gap_ = 0;
};

inline uint64_t address_of(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// A context, with a function for each of the commoner requests.
class Client {
 public:
  explicit Client(gpuvp_driver *driver) : context_(gpuvp_driver_open(driver, this)) {}
  Client(const Client &) = delete;
  Client &operator=(const Client &) = delete;
  ~Client() {
    if (context_) gpuvp_driver_close(context_);
  }

  gpuvp_context *context() const { return context_; }
  bool is_open() const { return context_ != nullptr; }

  template <class Argument>
  int request(uint32_t number, Argument &&argument) {
    return gpuvp_driver_ioctl(context_, number, address_of(&argument));
  }

  // 0 if it fails.
  uint64_t allocate(uint64_t bytes) {
    gpuvp_allocate_request allocation{bytes, 0};
    return request(GPUVP_ALLOCATE, allocation) == GPUVP_OK ? allocation.address : 0;
  }
  int free(uint64_t address) { return request(GPUVP_FREE, gpuvp_free_request{address}); }
  int copy(uint64_t destination, uint64_t source, uint64_t bytes, uint32_t flags = 0) {
    return request(GPUVP_COPY, gpuvp_copy_request{0, flags, destination, source, bytes});
  }
  int fill(uint64_t destination, uint64_t bytes, uint32_t pattern) {
    return request(GPUVP_FILL, gpuvp_fill_request{0, pattern, destination, bytes});
  }
  int wait(uint64_t fence = GPUVP_FENCE_ALL_WORK, uint32_t flags = 0) {
    return request(GPUVP_WAIT, gpuvp_wait_request{0, flags, fence});
  }
  uint64_t free_bytes() {
    gpuvp_memory_request memory{};
    request(GPUVP_DESCRIBE_MEMORY, memory);
    return memory.free_bytes;
  }

 private:
  gpuvp_context *context_;
};

}  // namespace gpuvp::test
