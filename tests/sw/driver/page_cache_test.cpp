// The page cache and the NVMe driver, built natively, over the NVMe model.
#include <gtest/gtest.h>

#include <deque>
#include <map>

#include "tests/models/nvme/drive.hpp"

extern "C" {
#include "sw/driver/page_cache.h"
}

namespace gpuvp::test {
namespace {

class PageCache : public testing::Test, public Drive {
 protected:
  PageCache() {
    options.read_ahead_bytes = MIB;
    options.writes_in_background = true;
    options.background_percent = 10;
    options.throttle_percent = 20;
  }

  void TearDown() override {
    for (cached_file &file : files) {
      while (!gpuvp_cache_drop(&file)) ASSERT_TRUE(gpuvp_cache_wait(cache));
    }
    gpuvp_cache_stop(cache);
    EXPECT_EQ(taken.size(), 0u);
    EXPECT_EQ(reports, "");
  }

  static PageCache &self(void *system) { return *static_cast<PageCache *>(system); }

  // In slots of a cluster's size.
  void *take_slot(uint64_t *bus_address) {
    uint64_t address = RAM_BASE;
    while (taken.count(at(address))) address += CACHE_CLUSTER_BYTES;
    if (address == RAM_BASE + memory_bytes) return nullptr;
    taken[at(address)] = *bus_address = address;
    return std::memset(at(address), 0, CACHE_CLUSTER_BYTES);
  }

  void sleep_until(uint64_t picoseconds) {
    while (!interrupts() && step(picoseconds)) continue;
    if (interrupts()) return gpuvp_cache_interrupt(cache);
    if (picoseconds == NEVER) throw std::runtime_error("nothing would end the wait");
    now = picoseconds;
  }

  void compute_for(uint64_t picoseconds) {
    for (const uint64_t end = now + picoseconds; now < end;) sleep_until(end);
  }

  void start() {
    power_on();
    gpuvp_services services{};
    services.system = this;
    services.read_register = [](void *system, uint32_t offset) { return self(system).read(offset); };
    services.write_register = [](void *system, uint32_t offset, uint32_t value) { self(system).write(offset, value); };
    services.allocate = [](void *, size_t bytes) { return std::calloc(1, bytes); };
    services.release = [](void *, void *memory, size_t) { std::free(memory); };
    services.allocate_dma = [](void *system, size_t, uint64_t *address) { return self(system).take_slot(address); };
    services.allocate_uncleared_dma = [](void *system, size_t bytes, uint64_t *address) {
      void *memory = self(system).take_slot(address);
      return memory ? std::memset(memory, 0xee, bytes) : nullptr;
    };
    services.release_dma = [](void *system, void *memory, size_t) { self(system).taken.erase(memory); };
    services.free_memory_bytes = [](void *system) {
      return self(system).memory_bytes - self(system).taken.size() * CACHE_CLUSTER_BYTES;
    };
    services.lock = services.unlock = services.wake_all = [](void *) {};
    services.wait = [](void *system, uint64_t ns) { self(system).sleep_until(ns == NEVER ? NEVER : ns * NANOSECONDS); };
    services.time_ns = [](void *system) { return self(system).now / NANOSECONDS; };
    services.counters = [](void *system, void *) { return &self(system).counted; };
    cache = gpuvp_cache_start(&services, &options);
    ASSERT_TRUE(cache);
  }

  cached_file &open(const std::string &name, const std::string &bytes) {
    cached_file &file = files.emplace_back();
    file.cache = cache;
    file.namespace_id = attach(name, bytes);
    file.bytes = bytes.size();
    return file;
  }

  // Moves whole pages between a file and the same place of `image`.
  gpuvp_status use(cached_file &file, std::string &image, uint64_t offset, uint64_t bytes, backing_use how) {
    for (const uint64_t end = offset + bytes; offset < end;) {
      host_span span{};
      const gpuvp_status status = gpuvp_cache_hold(&file, offset, end - offset, how, &span);
      if (status == GPUVP_NOT_READY && gpuvp_cache_wait(cache)) continue;
      if (status) return status;
      if (how == BACKING_READ) std::memcpy(&image[offset], span.memory, span.bytes);
      if (how == BACKING_OVERWRITE) std::memcpy(span.memory, &image[offset], span.bytes);
      for (uint64_t page = 0; how == BACKING_MODIFY && page < span.bytes; page += PAGE) {
        span.memory[page] = static_cast<uint8_t>(image[offset + page]);
      }
      gpuvp_cache_let_go(&file, offset, span.bytes, how);
      offset += span.bytes;
    }
    return GPUVP_OK;
  }

  // In bytes a second, for a program that spends a while on each cluster.
  double scan(backing_use how, uint64_t picoseconds_each) {
    start();
    const std::string contents = random_bytes(16 * MIB, 1);
    std::string image = how == BACKING_READ ? std::string(contents.size(), 0) : contents;
    cached_file &file = open("file", how == BACKING_READ ? contents : std::string(contents.size(), 0));
    for (uint64_t offset = 0; offset < image.size(); offset += CACHE_CLUSTER_BYTES) {
      EXPECT_EQ(use(file, image, offset, CACHE_CLUSTER_BYTES, how), GPUVP_OK);
      compute_for(picoseconds_each);
    }
    EXPECT_TRUE(gpuvp_cache_sync(&file));
    EXPECT_TRUE(image == folder.read("file"));
    EXPECT_EQ(counters().read_bytes + counters().write_bytes, image.size());
    return static_cast<double>(image.size()) / (static_cast<double>(now) / 1e12);
  }

  driver_options options{};
  driver_counters counted{};
  uint64_t memory_bytes = RAM_BYTES;
  std::map<void *, uint64_t> taken;
  page_cache *cache = nullptr;
  std::deque<cached_file> files;
};

TEST_F(PageCache, ReadsAheadAtTheDrivesRateWhileTheReaderComputes) {
  EXPECT_GT(scan(BACKING_READ, 20 * MICROSECONDS), 2.6e9);
  EXPECT_GT(counted.read_ahead_bytes, 8 * MIB);
}

TEST_F(PageCache, WithoutReadAheadPaysTheLatencyOfEachRead) {
  options.read_ahead_bytes = 0;
  EXPECT_LT(scan(BACKING_READ, 20 * MICROSECONDS), 0.5e9);
  EXPECT_EQ(counted.read_ahead_bytes, 0u);
}

TEST_F(PageCache, WritesBackWhileTheWriterComputes) { EXPECT_GT(scan(BACKING_OVERWRITE, 30 * MICROSECONDS), 1.8e9); }

TEST_F(PageCache, WithoutBackgroundWriteBackTheWriterTakesTurnsWithTheDrive) {
  options.writes_in_background = false;
  EXPECT_LT(scan(BACKING_OVERWRITE, 30 * MICROSECONDS), 1.1e9);
}

TEST_F(PageCache, ReadsOnlyThePagesOfRandomAccessesAndEvictsTheLeastRecentlyUsed) {
  options.cache_limit_bytes = 8 * CACHE_CLUSTER_BYTES;
  start();
  std::string image = random_bytes(4 * MIB, 1);
  cached_file &file = open("file", image);
  for (uint64_t place = 1; place <= 20; place++) {
    use(file, image, place * 3 * CACHE_CLUSTER_BYTES + PAGE, PAGE, BACKING_READ);
    use(file, image, 5 * PAGE, PAGE, BACKING_READ);
  }
  EXPECT_EQ(counters().read_bytes, 21 * PAGE);
  EXPECT_EQ(gpuvp_cache_bytes(cache), options.cache_limit_bytes);
}

TEST_F(PageCache, KeepsChangesInMemoryUntilItIsShort) {
  start();
  std::string image = random_bytes(12 * MIB, 1), copy(image.size(), 0);
  cached_file &file = open("file", copy);
  file.keeps_changes = true;
  use(file, image, 0, 4 * MIB, BACKING_OVERWRITE);
  compute_for(10000 * MICROSECONDS);
  EXPECT_EQ(counters().write_bytes, 0u);
  use(file, image, 4 * MIB, 8 * MIB, BACKING_OVERWRITE);
  EXPECT_TRUE(folder.read("file").substr(0, MIB) == image.substr(0, MIB));
  use(file, copy, 0, copy.size(), BACKING_READ);
  EXPECT_TRUE(copy == image);
  while (gpuvp_cache_shrink(cache) || gpuvp_cache_launder(cache)) continue;
  EXPECT_EQ(gpuvp_cache_bytes(cache), 0u);
  EXPECT_TRUE(folder.read("file") == image);
}

TEST_F(PageCache, FailsOnlyTheUnreadablePage) {
  parameters.bad_block_fails = NVME_FAIL_READS;
  parameters.bad_block_offset = 37 * PAGE;
  start();
  std::string image(MIB, 0), contents = random_bytes(MIB, 1);
  cached_file &file = open("file", contents);
  EXPECT_EQ(use(file, image, 0, MIB, BACKING_READ), GPUVP_FAULT_STORAGE);
  EXPECT_EQ(use(file, image, 37 * PAGE, PAGE, BACKING_READ), GPUVP_FAULT_STORAGE);
  EXPECT_EQ(use(file, image, 38 * PAGE, MIB - 38 * PAGE, BACKING_READ), GPUVP_OK);
  EXPECT_TRUE(image == contents.replace(37 * PAGE, PAGE, PAGE, 0));
}

TEST_F(PageCache, KeepsAnUnwritablePageAndSaysSoAtEachSync) {
  parameters.bad_block_fails = NVME_FAIL_WRITES;
  parameters.bad_block_offset = 37 * PAGE;
  start();
  std::string image = random_bytes(12 * MIB, 1), copy(image.size(), 0);
  cached_file &file = open("file", copy);
  EXPECT_EQ(use(file, image, 0, image.size(), BACKING_OVERWRITE), GPUVP_OK);
  EXPECT_FALSE(gpuvp_cache_sync(&file));
  EXPECT_FALSE(gpuvp_cache_sync(&file));
  use(file, copy, 0, copy.size(), BACKING_READ);
  EXPECT_TRUE(copy == image);
  EXPECT_TRUE(folder.read("file") == image.replace(37 * PAGE, PAGE, PAGE, 0));
}

TEST_F(PageCache, AgreesWithPlainMemoryUnderRandomUse) {
  parameters.max_transfer_bytes = 16 * KIB;
  memory_bytes = 3 * MIB;
  start();
  std::mt19937 random(4);
  const std::string noise = random_bytes(5 * MIB, 5);
  std::string images[2] = {random_bytes(4 * MIB, 1), random_bytes(4 * MIB, 2)}, copy = images[0];
  open("0", images[0]);
  open("1", images[1]).keeps_changes = true;
  for (int step = 0; step < 3000; step++) {
    const size_t which = random() % 2;
    const uint64_t bytes = (1 + random() % 40) * PAGE, offset = random() % ((4 * MIB - bytes) / PAGE + 1) * PAGE;
    cached_file &file = files[which];
    std::string &image = images[which];
    switch (random() % 12) {
    case 0: gpuvp_cache_expect(&file, offset, bytes); break;
    case 1: gpuvp_cache_forget(&file, offset, bytes, false); break;
    case 2: gpuvp_cache_shrink(cache); break;
    case 3: compute_for(random() % 200 * MICROSECONDS); break;
    case 4:
    case 5:
      image.replace(offset, bytes, noise, random() % MIB, bytes);
      ASSERT_EQ(use(file, image, offset, bytes, BACKING_OVERWRITE), GPUVP_OK);
      break;
    case 6:
      for (uint64_t page = offset; page < offset + bytes; page += PAGE) image[page]++;
      ASSERT_EQ(use(file, image, offset, bytes, BACKING_MODIFY), GPUVP_OK);
      break;
    default:
      ASSERT_EQ(use(file, copy, offset, bytes, BACKING_READ), GPUVP_OK);
      ASSERT_EQ(copy.compare(offset, bytes, image, offset, bytes), 0) << step;
    }
    if (step % 500 != 499) continue;
    ASSERT_TRUE(gpuvp_cache_sync(&file));
    ASSERT_TRUE(folder.read(std::to_string(which)) == image) << step;
  }
  EXPECT_GT(counted.cache_evictions, 1000u);
}

}  // namespace
}  // namespace gpuvp::test
