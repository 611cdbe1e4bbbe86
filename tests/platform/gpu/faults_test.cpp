// The fault buffer, replay, cancellation, the access counters and the ideal TLB, as a driver sees them.
#include "tests/platform/gpu/mock_host.hpp"

namespace gpuvp::test {
namespace {

// The third large page of the mock host's address space, in base pages of which none is mapped at first.
constexpr uint64_t PAGED = 2 * GPU_LARGE_PAGE_BYTES, PAGED_FRAMES = 0x600000, LEAVES = 0x1003000;
constexpr uint64_t FAULT_RECORDS = 0x10000, PAGE = GPU_BASE_PAGE_BYTES;

class PagingHost : public MockHost<> {
 public:
  explicit PagingHost(const Configuration &machine) : MockHost("host", machine, true) {
    boot();
    map_pages();
    put<uint64_t>(GPU_APERTURE + LEAVES - 0x1000 + 16, LEAVES | GPU_PAGE_VALID);
  }
  void turn_buffer_on(uint32_t count = 64) {
    put(GPU_FAULT_BUFFER_ADDRESS, FAULT_RECORDS);
    put(GPU_FAULT_BUFFER_RECORDS, record_count_ = count);
  }
  void map(uint64_t page, uint64_t flags = GPU_PAGE_WRITABLE) {
    put<uint64_t>(GPU_APERTURE + LEAVES + 8 * page, (PAGED_FRAMES + page * PAGE) | GPU_PAGE_VALID | flags);
  }
  std::vector<gpu_fault_record> take_records() {
    run_until_idle();
    std::vector<gpu_fault_record> taken;
    const auto *records = reinterpret_cast<const gpu_fault_record *>(&memory[FAULT_RECORDS]);
    for (uint32_t at = get(GPU_FAULT_GET); at != get(GPU_FAULT_PUT); at++) taken.push_back(records[at % record_count_]);
    put(GPU_FAULT_GET, get(GPU_FAULT_PUT));
    return taken;
  }
  // Returns how many faults there were.
  size_t serve_all() {
    size_t count = 0;
    for (auto taken = take_records(); !taken.empty(); taken = take_records()) {
      for (const gpu_fault_record &record : taken) map((record.address - PAGED) / PAGE);
      count += taken.size();
      put(GPU_FAULT_REPLAY, 1u);
    }
    return count;
  }
  void cancel(uint64_t address, uint32_t address_space = 0) {
    put(GPU_FAULT_CANCEL_ADDRESS, address);
    put(GPU_FAULT_CANCEL, address_space);
    run_until_idle();
  }
  uint32_t paged_word(uint64_t offset) { return get(GPU_APERTURE + PAGED_FRAMES + offset); }
  uint64_t counter(const std::string &key) const { return recorder.counters.totals(MODE_AT).at(key); }

 private:
  uint32_t record_count_ = 0;
};

class Faults : public testing::TestWithParam<simulation_mode> {
 protected:
  Faults() { host.turn_buffer_on(); }
  PagingHost host{test_machine(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(Gpu, Faults, testing::Values(MODE_LT, MODE_AT),
                         [](const auto &mode) { return mode.param == MODE_LT ? "lt" : "at"; });

TEST_P(Faults, AWarpWaitsWhileTheOthersRunAndGoesOnAfterAReplay) {
  host.map(0);
  host.launch(STORE_INDEX, 1, 64, PAGED + PAGE - 128);
  const auto records = host.take_records();
  ASSERT_EQ(records.size(), 1u);
  EXPECT_EQ(records[0].address, PAGED + PAGE);
  EXPECT_EQ(records[0].flags, GPU_FAULT_WRITE);
  EXPECT_EQ(host.get(GPU_INTERRUPT_STATUS), GPU_INTERRUPT_FAULT);
  EXPECT_EQ(host.paged_word(PAGE - 4), 31u);
  EXPECT_NE(host.gpu.describe_warps().at(1).find("1 warp waiting for a page fault"), std::string::npos);

  host.put(GPU_FAULT_REPLAY, 1u);
  EXPECT_EQ(host.serve_all(), 1u);
  EXPECT_EQ(host.paged_word(PAGE + 124), 63u);
  EXPECT_TRUE(host.kernels.at(0).completed);
}

TEST_P(Faults, AReadOnlyPageFaultsOnceAndNoAtomicRepeats) {
  host.map(0, 0);
  host.launch(COUNT_THREADS, 20, 100, PAGED);
  EXPECT_EQ(host.serve_all(), 1u);
  EXPECT_EQ(host.paged_word(0), 2000u);
  EXPECT_EQ(host.counter("gpu.mmu.invalidations"), 0u);
}

TEST_P(Faults, WhatAFullBufferDropsComesAgain) {
  host.turn_buffer_on(2);
  host.launch(STORE_INDEX, 100, 256, PAGED);
  EXPECT_GE(host.serve_all(), 25u);
  EXPECT_GT(host.counter("gpu.mmu.dropped_faults"), 0u);
  for (uint32_t index = 0; index < 25600; index += 31) ASSERT_EQ(host.paged_word(4 * index), index);
}

TEST_P(Faults, ACancellationEndsOnlyItsOwnPageAndAddressSpace) {
  host.launch(STORE_INDEX, 8, 256, PAGED);
  EXPECT_EQ(host.take_records().size(), 2u);
  host.cancel(PAGED + 2 * PAGE);
  host.cancel(PAGED + PAGE, 7);
  EXPECT_TRUE(host.errors.empty());
  host.cancel(PAGED + PAGE + 8);
  EXPECT_EQ(host.get(GPU_QUEUE(0) + GPU_QUEUE_ERROR), GPU_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(host.get<uint64_t>(GPU_QUEUE(0) + GPU_QUEUE_ERROR_ADDRESS) / PAGE, PAGED / PAGE + 1);
  EXPECT_TRUE(host.gpu.describe_warps().empty());
}

TEST_P(Faults, AResetEndsKernelsAndCopiesThatWait) {
  for (const bool copies : {false, true}) {
    copies ? host.submit(copy_command(GPU_SPACE_HOST, host.DATA, GPU_SPACE_VIRTUAL, PAGED + PAGE, 64))
           : host.launch(STORE_INDEX, 4, 256, PAGED);
    EXPECT_EQ(host.take_records().size(), 1u);
    host.put(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1u);
    run_until_idle();
    EXPECT_EQ(host.get(GPU_QUEUE(0) + GPU_QUEUE_STATE), GPU_QUEUE_IDLE);
  }
  EXPECT_TRUE(host.errors.empty());
}

TEST_P(Faults, ACopyThatWaitsHoldsBackNoInvalidationAndResumes) {
  constexpr uint32_t WORDS = 100000;
  for (uint32_t index = 0; index < WORDS; index++) host.word(host.DATA + 4 * index) = index;
  host.map(0);
  host.submit(copy_command(GPU_SPACE_HOST, host.DATA, GPU_SPACE_VIRTUAL, PAGED + 12, 4 * WORDS));
  EXPECT_EQ(host.take_records().at(0).flags, GPU_FAULT_WRITE | GPU_FAULT_COPY);
  EXPECT_EQ(host.paged_word(PAGE - 4), 1020u);
  host.submit(invalidate_command(0), 1);
  run_until_idle();
  EXPECT_EQ(host.get(GPU_QUEUE(1) + GPU_QUEUE_STATE), GPU_QUEUE_IDLE);

  host.put(GPU_FAULT_REPLAY, 1u);
  EXPECT_EQ(host.serve_all(), 97u);
  for (uint32_t index = 0; index < WORDS; index += 97) ASSERT_EQ(host.paged_word(12 + 4 * index), index);
  EXPECT_EQ(host.counter("gpu.copy.to_gpu_bytes"), 4 * WORDS);

  host.submit(copy_command(GPU_SPACE_VIRTUAL, PAGED + 200 * PAGE, GPU_SPACE_HOST, host.DATA, 8));
  EXPECT_EQ(host.take_records().at(0).flags, GPU_FAULT_COPY);
  host.cancel(PAGED + 200 * PAGE);
  EXPECT_EQ(host.get(GPU_QUEUE(0) + GPU_QUEUE_ERROR), GPU_ERROR_COPY_ADDRESS);
}

TEST_P(Faults, ABufferThatTheBusRefusesIsReportedAndTurnedOff) {
  host.put(GPU_FAULT_BUFFER_ADDRESS, UINT64_C(1) << 40);
  host.launch(STORE_INDEX, 1, 1, PAGED);
  run_until_idle();
  EXPECT_EQ(host.errors.size(), 1u);
  EXPECT_EQ(host.get(GPU_FAULT_BUFFER_RECORDS), 0u);
}

TEST_P(Faults, AccessesAreCountedOnlyOnRequest) {
  const auto count = [&](uint64_t address) {
    return host.get(GPU_ACCESS_COUNTERS + 4 * gpu_access_counter(0, address));
  };
  host.map(0);
  for (const uint32_t counting : {0u, 1u}) {
    host.put(GPU_ACCESS_COUNTING, counting);
    host.launch(STORE_INDEX, 4, 256, PAGED);
    run_until_idle();
    EXPECT_EQ(count(PAGED), 32 * counting);
  }
  EXPECT_EQ(count(0), 0u);
}

TEST(IdealTlb, EveryMappedPageHitsAndOthersStillFault) {
  Configuration machine = test_machine();
  machine.set("gpu.mmu.ideal_tlb", "true");
  PagingHost host(machine);
  host.turn_buffer_on();
  for (uint64_t page = 0; page < 100; page++) host.map(page);
  host.launch(STORE_INDEX, 400, 256, PAGED);
  run_until_idle();
  EXPECT_EQ(host.counter("gpu.mmu.walks"), 0u);
  host.launch(STORE_INDEX, 1, 32, PAGED + 100 * PAGE);
  EXPECT_EQ(host.serve_all(), 1u);
}

}  // namespace
}  // namespace gpuvp::test
