// Whatever a guest does, the Gpu answers it, comes to rest when it is told to, and then works as before.
// --gtest_random_seed=N tries other guests and machines.
#include <list>
#include <set>

#include "tests/platform/gpu/mock_host.hpp"
#include "tests/platform/gpu/random_kernel.hpp"

namespace gpuvp::test {
namespace {

// Watches every signal, for records that break the rules of trace.h.
struct StrictSink : trace_sink {
  StrictSink() : trace_sink{} {
    declare = [](trace_sink *self, const char *name, unsigned /*bits*/, const char *const * /*value_names*/) {
      auto &names = static_cast<StrictSink *>(self)->names;
      names.emplace_back(name);
      return static_cast<trace_signal>(names.size());
    };
    record = [](trace_sink *self, trace_signal signal, uint64_t picoseconds, uint64_t /*value*/) {
      auto &sink = *static_cast<StrictSink *>(self);
      if (picoseconds < sc_core::sc_time_stamp().value()) sink.late.insert(sink.names[signal - 1]);
    };
  }
  std::vector<std::string> names;
  std::set<std::string> late;
};

// Drives a Gpu of a random shape with random page tables, kernels and commands.
class RandomGuest {
 public:
  RandomGuest(const std::string &name, uint32_t seed, trace_sink *trace)
      : random_(seed), host(name.c_str(), random_machine(seed % 2 ? MODE_AT : MODE_LT), true, trace) {}

  void submit_work(bool wild) {
    host.boot();
    write_page_tables(wild);
    for (const uint32_t queue : {0u, 1u}) {
      host.put<uint64_t>(GPU_QUEUE(queue) + GPU_QUEUE_PAGE_TABLE_ROOT, ROOT);
      host.put<uint32_t>(GPU_QUEUE(queue) + GPU_QUEUE_ADDRESS_SPACE, below(2));
      std::string commands;
      for (uint64_t index = 0; index < 4; index++) commands += command(CODE + (4 * queue + index) * 0x200, wild);
      if (wild && !below(3)) commands[below(static_cast<uint32_t>(commands.size()))] = static_cast<char>(random_());
      host.submit(commands, queue);
    }
  }

  void write_any_register() {
    const uint64_t value = random_() >> below(32), address = GPU_QUEUE(below(2)) + 4 * below(12);
    host.transport(host.prepare(tlm::TLM_WRITE_COMMAND, address, &value, 4));
  }

  bool is_busy() {
    return host.get(GPU_QUEUE(0) + GPU_QUEUE_STATE) == GPU_QUEUE_BUSY ||
           host.get(GPU_QUEUE(1) + GPU_QUEUE_STATE) == GPU_QUEUE_BUSY;
  }

 private:
  // The first 2 MiB of addresses are base pages, the next the host's, and the next a large page.
  static constexpr uint64_t PAGE = GPU_BASE_PAGE_BYTES, CODE = 2 * PAGE, DATA = 4 * PAGE, PAGES = 64;
  static constexpr uint64_t ROOT = 0x1000000, HOST_DATA = MockHost<>::HOST_WINDOW + MockHost<>::DATA, LARGE = 4 * MIB;

  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<uint32_t>(values.size()))];
  }

  Configuration random_machine(simulation_mode mode) {
    Configuration machine = test_machine(mode);
    for (const char *key :
         {"gpu.sms", "gpu.l2.banks", "gpu.l2.ways", "gpu.l2.mshrs", "gpu.l2.mshr_requests", "gpu.l2.outstanding_writes",
          "gpu.l1.mshrs", "gpu.l1.outstanding_writes", "gpu.sm.schedulers", "gpu.sm.max_blocks", "gpu.mmu.walkers",
          "gpu.mmu.l1_tlb.base_entries", "gpu.mmu.shared_tlb.base_entries", "gpu.mmu.walk_cache_entries",
          "gpu.copy.engines", "gpu.copy.outstanding_chunks", "gpu.host_access.outstanding_lines"}) {
      if (below(2)) machine.set(key, std::to_string(1 + below(3)));
    }
    for (const char *key :
         {"gpu.commands.decode_cycles", "gpu.dispatcher.latency_cycles", "gpu.dispatcher.launch_cycles",
          "gpu.rings.latency_cycles", "gpu.dram.latency_cycles", "gpu.quantum_cycles"}) {
      machine.set(key, std::to_string(1 + below(200)));
    }
    machine.set("gpu.warp_size", one_of({"32", "64"}));
    machine.set("gpu.l2.size", one_of({"8KiB", "1MiB"}));
    machine.set("gpu.link.latency", one_of({"10ns", "100ns"}));
    return machine;
  }

  void write_page_tables(bool wild) {
    constexpr uint64_t LEAF = GPU_PAGE_VALID | GPU_PAGE_WRITABLE;
    host.map_pages();
    const auto put = [&](uint64_t offset, uint64_t entry) {
      if (wild && !below(50)) entry ^= UINT64_C(1) << below(one_of({4u, 64u}));
      host.put(GPU_APERTURE + ROOT + offset, entry);
    };
    put(2 * PAGE, (ROOT + 3 * PAGE) | GPU_PAGE_VALID);
    put(2 * PAGE + 16, LARGE | LEAF | GPU_PAGE_LARGE);
    for (uint64_t page = 0; page < PAGES; page++) put(3 * PAGE + 8 * page, page * PAGE | LEAF);
  }

  uint64_t data_address(bool wild) {
    if (wild && !below(10)) return one_of<uint64_t>({0, PAGES * PAGE - 8, 4 * MIB - 8, ~UINT64_C(7), random_()});
    return one_of({DATA, DATA, HOST_DATA, LARGE}) + UINT64_C(8) * below(1024);
  }

  std::string launch(uint64_t entry, bool wild) {
    const RandomKernel kernel(random_, wild);
    const auto bytes = static_cast<unsigned>(kernel.code.size() * sizeof(uint32_t));
    host.transport(host.prepare(tlm::TLM_WRITE_COMMAND, GPU_APERTURE + entry, kernel.code.data(), bytes));
    std::string arguments;
    for (uint32_t pointer = 0; pointer < RandomKernel::POINTERS; pointer++) {
      arguments += bytes_of<uint64_t>(below(4) ? data_address(wild) : KERNEL_SHARED_WINDOW);
    }
    gpu_launch_command launch = launch_of(entry, 1 + below(4), 1 + below(80));
    launch.shared_bytes = 12 * KIB;
    launch.stack_bytes = 32;
    launch.stack_address = one_of({DATA, LARGE, wild ? HOST_DATA : LARGE});
    launch.stack_blocks = 1 + below(4);
    return launch_command(launch, "", arguments + bytes_of(one_of<uint64_t>({0, 8, 8, 136})));
  }

  std::string command(uint64_t entry, bool wild) {
    switch (below(6)) {
    case 0: return invalidate_command(below(2));
    case 1: {
      const uint64_t from = data_address(wild) + below(8), to = data_address(wild) + below(8);
      return copy_command(GPU_SPACE_VIRTUAL, from, GPU_SPACE_VIRTUAL, to, below(20000));
    }
    default: return launch(entry, wild);
    }
  }

  std::mt19937 random_;

 public:
  MockHost<> host;
};

// Each guest has a twin that is traced.
class RandomGuests : public testing::Test {
 protected:
  RandomGuests() {
    for (uint32_t index = 0; index < 8; index++) {
      const uint32_t seed = 4 * static_cast<uint32_t>(GTEST_FLAG_GET(random_seed)) + index / 2;
      guests.emplace_back("host" + std::to_string(index), seed, index % 2 ? &sink : nullptr);
    }
  }

  void reset_and_check() {
    for (RandomGuest &guest : guests) guest.host.reset.write(true);
    run_until_idle();
    for (RandomGuest &guest : guests) guest.host.reset.write(false);
    for (RandomGuest &guest : guests) {
      guest.host.boot();
      guest.host.put(GPU_APERTURE + COUNTER, 0u);
      guest.host.launch(COUNT_THREADS, 3, 40, COUNTER);
    }
    run_until_idle();
    for (RandomGuest &guest : guests) ASSERT_EQ(guest.host.get(GPU_APERTURE + COUNTER), 120u) << guest.host.name();
  }

  void TearDown() override {
    EXPECT_EQ(sink.late, std::set<std::string>{});
    for (auto guest = guests.begin(); guest != guests.end(); std::advance(guest, 2)) {
      const MockHost<> &plain = guest->host, &traced = std::next(guest)->host;
      EXPECT_EQ(plain.recorder.counters.snapshot(), traced.recorder.counters.snapshot()) << plain.name();
      EXPECT_EQ(plain.errors, traced.errors);
      EXPECT_TRUE(plain.memory == traced.memory);
    }
  }

  static constexpr uint64_t COUNTER = 0x10000;
  StrictSink sink;
  std::list<RandomGuest> guests;
};

TEST_F(RandomGuests, ThatKeepTheRulesFinishWithNoError) {
  for (int round = 0; round < 4; round++) {
    for (RandomGuest &guest : guests) guest.submit_work(false);
    run_until_idle();
    for (RandomGuest &guest : guests) {
      ASSERT_FALSE(guest.is_busy()) << guest.host.name() << " in round " << round;
      ASSERT_EQ(guest.host.errors, std::vector<std::string>{}) << guest.host.name();
    }
  }
}

TEST_F(RandomGuests, ThatBreakThemAreEndedByAReset) {
  for (int round = 0; round < 10 && !HasFailure(); round++) {
    for (RandomGuest &guest : guests) guest.submit_work(true);
    for (int step = 0; step < round % 4; step++) {
      run_microseconds(2);
      for (RandomGuest &guest : guests) guest.write_any_register();
    }
    run_microseconds(2 * round + 0.3);
    reset_and_check();
  }
}

}  // namespace
}  // namespace gpuvp::test
