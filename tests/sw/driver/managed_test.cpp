// Unified memory in the natively built driver, on a real Gpu whose copies and fills do the faulting.
#include <cstring>
#include <random>

#include "tests/sw/driver/native_platform.hpp"

extern "C" {
#include "sw/driver/prefetcher.h"
}

namespace gpuvp::test {
namespace {

constexpr uint64_t kPage = NativeHost::kPageBytes, kMib = 1 << 20;

// Its DMA memory is a RAM whose free pages hold rubbish and are out of the GPU's reach.
class PagingPlatform : public NativePlatform {
 public:
  struct Mapping {
    uint8_t *page;
    bool writable;
  };

  PagingPlatform(const Configuration &machine, uint64_t ram_bytes)
      : NativePlatform("platform", machine), ram_(ram_bytes), used_(ram_bytes / kPage) {}

  // As a process's own load or store would.
  uint32_t &word(Client &process, uint64_t address, bool writes) {
    for (;;) {
      const auto found = mappings.find({&process, address / kPage});
      if (found != mappings.end() && (found->second.writable || !writes)) {
        EXPECT_TRUE(used_[(found->second.page - ram_.data()) / kPage]);
        return *reinterpret_cast<uint32_t *>(found->second.page + address % kPage);
      }
      if (gpuvp_driver_host_fault(driver, &process, address, writes)) throw std::runtime_error("a host fault failed");
    }
  }

  uint64_t used_pages = 0;
  std::map<std::pair<void *, uint64_t>, Mapping> mappings;
  driver_counters counters{};

 private:
  static constexpr uint64_t kRamAddress = UINT64_C(1) << 40;
  static PagingPlatform &at(void *system) { return *static_cast<PagingPlatform *>(static_cast<NativeHost *>(system)); }

  void *take(size_t bytes, uint64_t *bus_address, int filling) {
    const uint64_t count = bytes / kPage;
    for (uint64_t page = 0, run = 0; page < used_.size(); page++) {
      run = used_[page] ? 0 : run + 1;
      if (run < count) continue;
      std::fill_n(&used_[page + 1 - count], count, 1);
      used_pages += count;
      *bus_address = kRamAddress + (page + 1 - count) * kPage;
      return std::memset(&ram_[*bus_address - kRamAddress], filling, bytes);
    }
    return nullptr;
  }

  void give(void *memory, size_t bytes) {
    uint8_t *first = &used_[(static_cast<uint8_t *>(memory) - ram_.data()) / kPage];
    EXPECT_EQ(std::memchr(first, 0, bytes / kPage), nullptr);
    std::memset(first, 0, bytes / kPage);
    used_pages -= bytes / kPage;
  }

  bool reach(uint64_t bus_address, void *bytes, uint64_t count, bool write) override {
    if (bus_address < kRamAddress) return dma(bus_address, bytes, count, write);
    uint8_t *memory = &ram_.at(bus_address - kRamAddress);
    EXPECT_TRUE(used_[(bus_address - kRamAddress) / kPage]);
    std::memcpy(write ? memory : bytes, write ? bytes : memory, count);
    return true;
  }

  gpuvp_services offered_services() override {
    gpuvp_services table = services();
    table.allocate_dma = [](void *s, size_t bytes, uint64_t *bus) { return at(s).take(bytes, bus, 0); };
    table.allocate_uncleared_dma = [](void *s, size_t bytes, uint64_t *bus) { return at(s).take(bytes, bus, 0xa5); };
    table.release_dma = [](void *s, void *memory, size_t bytes) { at(s).give(memory, bytes); };
    table.free_memory_bytes = [](void *s) { return (at(s).used_.size() - at(s).used_pages) * kPage; };
    table.counters = [](void *s, void *) { return &at(s).counters; };
    table.run_in_background = [](void *, void (*function)(void *), void *argument) {
      return sc_core::sc_spawn([=] { function(argument); }).valid();
    };
    table.map_in_process = [](void *s, void *process, uint64_t address, void *memory, uint64_t bytes, bool writable) {
      for (uint64_t done = 0; done < bytes; done += kPage) {
        at(s).mappings[{process, (address + done) / kPage}] = {static_cast<uint8_t *>(memory) + done, writable};
      }
      return true;
    };
    table.unmap_from_process = [](void *s, void *process, uint64_t address, uint64_t bytes) {
      auto &all = at(s).mappings;
      all.erase(all.lower_bound({process, address / kPage}), all.lower_bound({process, (address + bytes) / kPage}));
    };
    return table;
  }

  std::vector<uint8_t> ram_, used_;
};

// Does anything at all to a few allocations, and keeps beside each what the first word of its pages should be.
class RandomUser : Client {
 public:
  RandomUser(PagingPlatform &platform, unsigned seed) : Client(platform.driver), platform_(platform), random_(seed) {
    for (Buffer &buffer : buffers_) renew(buffer);
    for (uint32_t step = 1; step <= 70; step++) act(buffers_[below(3)], step);
    for (const Buffer &buffer : buffers_) check(buffer, 0, buffer.words.size());
  }

 private:
  struct Buffer {
    uint64_t address = 0;
    std::vector<uint32_t> words;
  };

  uint64_t below(uint64_t limit) { return random_() % limit; }

  void renew(Buffer &buffer) {
    ASSERT_EQ(buffer.address ? free(buffer.address) : GPUVP_OK, GPUVP_OK);
    buffer.words.assign(&buffer == buffers_ ? 1 + below(200) : 500 + below(600), 0);
    gpuvp_managed_request allocation{buffer.words.size() * kPage, 0};
    ASSERT_EQ(request(GPUVP_ALLOCATE_MANAGED, allocation), GPUVP_OK);
    buffer.address = allocation.address;
    if (&buffer == buffers_) fill(buffer.address, allocation.bytes, 0);  // a small one may get used pages
  }

  void check(const Buffer &buffer, uint64_t first, uint64_t count) {
    ASSERT_EQ(wait(), GPUVP_OK);
    for (uint64_t page = first; page < first + count; page++) {
      ASSERT_EQ(platform_.word(*this, buffer.address + page * kPage, false), buffer.words[page]) << page;
    }
  }

  void act(Buffer &buffer, uint32_t step) {
    const uint64_t first = below(buffer.words.size()), count = 1 + below(buffer.words.size() - first);
    const uint64_t address = buffer.address + first * kPage, bytes = count * kPage;
    Buffer &other = buffers_[&buffer == buffers_ + 1 ? 2 : 1];
    const uint64_t few = std::min<uint64_t>(count, 300);
    uint32_t *words = &buffer.words[first];
    switch (below(9)) {
    case 0:
      EXPECT_EQ(fill(address, bytes, step), GPUVP_OK);
      std::fill_n(words, count, step);
      break;
    case 1:
    case 2:
      EXPECT_EQ(copy(address, other.address, few * kPage), GPUVP_OK);
      std::copy_n(other.words.begin(), few, words);
      break;
    case 3: check(buffer, first, count); break;
    case 4:
      wait();
      for (uint64_t i = 0; i < count; i += 7) platform_.word(*this, address + i * kPage, true) = words[i] = ~step;
      break;
    case 5: EXPECT_EQ(request(GPUVP_PREFETCH, gpuvp_prefetch_request{0, step % 2, address, bytes}), GPUVP_OK); break;
    case 6: EXPECT_EQ(request(GPUVP_ADVISE, gpuvp_advise_request{address, bytes, step % 4, step % 3}), GPUVP_OK); break;
    case 7: free(allocate(bytes)); break;
    default: renew(buffer);
    }
  }

  PagingPlatform &platform_;
  std::mt19937 random_;
  Buffer buffers_[3];
};

class Managed : public testing::TestWithParam<driver_pages> {};
INSTANTIATE_TEST_SUITE_P(Pages, Managed, testing::Values(DRIVER_PAGES_BASE, DRIVER_PAGES_LARGE, DRIVER_PAGES_MOSAIC));

TEST_P(Managed, TwoProgramsThatOverfillTheGpuLoseNoWordAndLeakNothing) {
  Configuration machine = Configuration::load("small");
  machine.mode = MODE_LT;
  machine.set("gpu.memory.size", "8MiB");
  PagingPlatform platform(machine, 32 * kMib);
  const unsigned seed = 2 * (GetParam() + 3 * static_cast<unsigned>(GTEST_FLAG_GET(random_seed)));
  ASSERT_TRUE(platform.run(GetParam(),
                           {[&] { RandomUser(platform, seed + 0); }, [&] { RandomUser(platform, seed + 1); }}, 5000));
  EXPECT_GT(platform.counters.evictions, 0u);
  EXPECT_EQ(platform.counters.cancelled_faults, 0u);
  EXPECT_EQ(platform.used_pages, 0u);
  EXPECT_EQ(platform.blocks_held(), 0u);
  EXPECT_TRUE(platform.mappings.empty());
}

TEST(Prefetcher, TakesANodeOnlyIfOverHalfOfWhatExistsIsThere) {
  const auto brought = [](page_run resident_run, uint32_t page, page_run bounds) {
    const page_mask resident = driver_mask_of(resident_run), fault = driver_mask_of({page, page + 1});
    const page_mask wanted = driver_prefetch_tree(&fault, &resident, bounds);
    return driver_mask_count(&wanted, {0, BLOCK_PAGES});
  };
  EXPECT_EQ(brought({0, 0}, 511, {0, 512}), 16u);
  EXPECT_EQ(brought({0, 245}, 511, {0, 512}), 16u);
  EXPECT_EQ(brought({0, 246}, 511, {0, 512}), 512u);
  EXPECT_EQ(brought({0, 0}, 5, {3, 20}), 17u);
}

}  // namespace
}  // namespace gpuvp::test
