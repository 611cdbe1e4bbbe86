#include "tests/sw/driver/native_host.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace gpuvp::test {
namespace {

NativeHost &host_at(void *system) { return *static_cast<NativeHost *>(system); }
uint8_t *bytes_at(uint64_t address) { return reinterpret_cast<uint8_t *>(address); }
uint64_t page_of(uint64_t address) { return address - address % NativeHost::kPageBytes; }

}  // namespace

gpuvp_services NativeHost::services() {
  gpuvp_services table{};
  table.system = this;
  table.read_register = [](void *s, uint32_t offset) { return host_at(s).read_register(offset); };
  table.write_register = [](void *s, uint32_t offset, uint32_t value) { host_at(s).write_register(offset, value); };
  table.allocate = [](void *s, size_t bytes) { return host_at(s).allocate(bytes, sizeof(void *)); };
  table.release = [](void *s, void *memory, size_t bytes) { host_at(s).release(memory, bytes); };
  table.allocate_dma = [](void *s, size_t bytes, uint64_t *bus) { return host_at(s).allocate_dma(bytes, bus); };
  table.release_dma = [](void *s, void *memory, size_t bytes) { host_at(s).release_dma(memory, bytes); };
  table.pin = [](void *s, void *, uint64_t address, uint64_t bytes, bool, uint64_t *bus) {
    return host_at(s).pin(address, bytes, bus);
  };
  table.unpin = [](void *s, uint64_t bus, uint64_t bytes) { host_at(s).unpin(bus, bytes); };
  table.copy_from_process = [](void *s, void *, void *destination, uint64_t source, size_t bytes) {
    bool mapped = host_at(s).is_mapped(source, bytes);
    if (mapped && bytes) std::memcpy(destination, bytes_at(source), bytes);
    return mapped;
  };
  table.copy_to_process = [](void *s, void *, uint64_t destination, const void *source, size_t bytes) {
    bool mapped = host_at(s).is_mapped(destination, bytes);
    if (mapped && bytes) std::memcpy(bytes_at(destination), source, bytes);
    return mapped;
  };
  table.lock = [](void *s) { host_at(s).lock(); };
  table.unlock = [](void *s) { host_at(s).unlock(); };
  table.wait = [](void *s, uint64_t deadline_ns) {
    host_at(s).unlock();
    host_at(s).sleep_until(deadline_ns);
    host_at(s).lock();
  };
  table.wake_all = [](void *s) { host_at(s).wake_all(); };
  table.time_ns = [](void *s) { return host_at(s).time_ns(); };
  return table;
}

void NativeHost::lock() {
  EXPECT_FALSE(locked_);
  locked_ = true;
}

void NativeHost::unlock() {
  EXPECT_TRUE(locked_);
  locked_ = false;
}

void *NativeHost::allocate(size_t bytes, size_t alignment) {
  void *memory = nullptr;
  if (allocations_left == 0 || posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  allocations_left--;
  blocks_[memory] = bytes;
  return std::memset(memory, 0, bytes);
}

void NativeHost::release(void *memory, size_t bytes) {
  EXPECT_EQ(blocks_.at(memory), bytes);
  blocks_.erase(memory);
  std::free(memory);
}

void *NativeHost::allocate_dma(size_t bytes, uint64_t *bus_address) {
  auto *memory = static_cast<uint8_t *>(allocate(bytes, kPageBytes));
  if (!memory) return nullptr;
  *bus_address = bus_address_of_[address_of(memory)] = next_bus_address_;
  for (size_t at = 0; at < bytes; at += kPageBytes) reachable_[*bus_address + at] = {memory + at, 1};
  next_bus_address_ += bytes;
  return memory;
}

void NativeHost::release_dma(void *memory, size_t bytes) {
  unpin(bus_address_of_.at(address_of(memory)), bytes);
  bus_address_of_.erase(address_of(memory));
  release(memory, bytes);
}

bool NativeHost::is_mapped(uint64_t address, uint64_t bytes) const {
  auto bad = bad_pages.lower_bound(page_of(address));
  return bytes == 0 || (address >= kPageBytes && (bad == bad_pages.end() || *bad >= address + bytes));
}

uint64_t NativeHost::pin(uint64_t address, uint64_t bytes, uint64_t *bus_address) {
  if (!is_mapped(address, 1)) return 0;
  uint64_t page = page_of(address);
  auto [known, is_new] = bus_address_of_.emplace(page, next_bus_address_);
  if (is_new) next_bus_address_ += ++pages_since_gap_ % contiguous_pages ? kPageBytes : 2 * kPageBytes;
  reachable_.emplace(known->second, Page{bytes_at(page), 0}).first->second.holds++;
  *bus_address = known->second + (address - page);
  return std::min(bytes, page + kPageBytes - address);
}

void NativeHost::unpin(uint64_t bus_address, uint64_t bytes) {
  for (uint64_t page = page_of(bus_address); page < bus_address + bytes; page += kPageBytes) {
    if (--reachable_.at(page).holds == 0) reachable_.erase(page);
  }
}

bool NativeHost::dma(uint64_t bus_address, void *bytes, uint64_t count, bool write) {
  auto *data = static_cast<uint8_t *>(bytes);
  for (uint64_t done = 0, step = 0; done < count; done += step) {
    uint64_t offset = (bus_address + done) % kPageBytes;
    auto page = reachable_.find(bus_address + done - offset);
    if (page == reachable_.end()) return false;
    step = std::min(count - done, kPageBytes - offset);
    uint8_t *host = page->second.bytes + offset;
    std::memcpy(write ? host : data + done, write ? data + done : host, step);
  }
  return true;
}

}  // namespace gpuvp::test
