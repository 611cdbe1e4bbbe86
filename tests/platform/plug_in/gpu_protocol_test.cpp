// gpuvp::Gpu among awkward peers: it computes the right answers, and keeps the base protocol at every socket.
#include "platform/signals/signals.hpp"
#include "tests/platform/gpu/mock_host.hpp"
#include "tests/platform/plug_in/awkward_platform.hpp"

namespace gpuvp::test {
namespace {

// A base, so that it is built before the Gpu that binds to it.
struct AwkwardDram {
  explicit AwkwardDram(uint32_t seed) : seed(seed) {}
  void bind(tlm::tlm_initiator_socket<> &socket) {
    ProtocolMonitor<32> &monitor = monitors.emplace_back(sc_core::sc_gen_unique_name("dram_monitor"));
    AwkwardMemory<32> &channel = channels.emplace_back(sc_core::sc_gen_unique_name("channel"), seed++, 32 * MIB);
    socket.bind(monitor.in);
    monitor.out.bind(channel.socket);
    channel.on_request = [](const tlm::tlm_generic_payload &request) {
      const unsigned bytes = request.get_data_length();
      EXPECT_TRUE((bytes == 32 || bytes == 64 || bytes == 128) && request.get_address() % bytes == 0);
    };
  }

  uint32_t seed;
  std::deque<ProtocolMonitor<32>> monitors;
  std::deque<AwkwardMemory<32>> channels;
};

template <unsigned Width>
class AwkwardGpuHost : AwkwardDram, public AwkwardPlatform<Gpu<Width>, Width> {
  using Base = AwkwardPlatform<Gpu<Width>, Width>;
  using Base::get, Base::put, Base::access, Base::memory, Base::random, Base::errors, Base::bus, Base::prepare;

 public:
  AwkwardGpuHost(const sc_core::sc_module_name &name, uint32_t seed)
      : AwkwardDram(seed),
        Base(name, seed, machine(seed),
             DramBinder([this](uint32_t, tlm::tlm_initiator_socket<> &socket) { AwkwardDram::bind(socket); })),
        is_timed_(machine(seed).mode == MODE_AT) {
    this->recorder.on_kernel = [this](const KernelRecord &kernel) { kernels_.push_back(kernel); };
  }

  void check() {
    Base::check();
    EXPECT_EQ(this->from_device.most_at_once > 1, this->manners.non_blocking) << this->name();
    for (ProtocolMonitor<32> &monitor : monitors) {
      monitor.check_rest();
      EXPECT_EQ(monitor.by_initiator, Violations{}) << monitor.name();
      EXPECT_EQ(monitor.by_target, Violations{}) << monitor.name();
      EXPECT_EQ(monitor.most_at_once > 1, is_timed_) << monitor.name();
    }
  }

 private:
  static constexpr uint64_t RING_BYTES = 0x1000, SOURCE = 0x10000, RESULT = 0x40000;  // on the host
  static constexpr uint64_t FLAG = 0x8000, BUFFER = 0x100000, ROOT = 0x1000000;       // on the GPU
  static constexpr uint64_t HOST_WINDOW = GPU_LARGE_PAGE_BYTES, QUEUE = GPU_QUEUE(0);

  static Configuration machine(uint32_t seed) {
    Configuration machine = test_machine(seed % 2 ? MODE_AT : MODE_LT);
    machine.set("gpu.l2.size", "8KiB");
    machine.set("gpu.dram.channels", "2");
    return Manners(seed).applied_to(machine, "gpu.link.");
  }

  void script() override {
    this->expect_error_responses(GPU_INTERRUPT_ENABLE);
    use_the_aperture_in_every_way();
    boot();
    for (int round = 0; round < 3; round++) compute();
    survive_a_refused_dma();
    compute();
    keep_time();
    for (int round = 0; round < 3; round++) {
      be_reset_in_mid_kernel();
      compute();
    }
    EXPECT_EQ(errors.size(), 1u);
  }

  void boot() {
    constexpr uint64_t LEAF = GPU_PAGE_VALID | GPU_PAGE_WRITABLE | GPU_PAGE_LARGE;
    access(tlm::TLM_WRITE_COMMAND, GPU_APERTURE + STORE_INDEX, const_cast<uint32_t *>(TEST_KERNELS),
           sizeof TEST_KERNELS);
    put(GPU_APERTURE + ROOT, (ROOT + 0x1000) | GPU_PAGE_VALID);
    put(GPU_APERTURE + ROOT + 0x1000, (ROOT + 0x2000) | GPU_PAGE_VALID);
    put(GPU_APERTURE + ROOT + 0x2000, LEAF);
    put(GPU_APERTURE + ROOT + 0x2008, GPU_PAGE_HOST | LEAF);
    put(QUEUE + GPU_QUEUE_PAGE_TABLE_ROOT, ROOT);
    put(QUEUE + GPU_QUEUE_RING_BYTES, RING_BYTES);
    put(GPU_INTERRUPT_ENABLE, ~0u);
  }

  void submit(const std::string &commands) {
    uint32_t position = get(QUEUE + GPU_QUEUE_DOORBELL);
    for (const char byte : commands) memory.write(position++ % RING_BYTES, {byte});
    put(QUEUE + GPU_QUEUE_DOORBELL, position);
  }
  uint32_t await_interrupt() {
    this->await_edge();
    const uint32_t status = get(GPU_INTERRUPT_STATUS);
    put(GPU_INTERRUPT_ACKNOWLEDGE, status);
    return status;
  }
  static std::string launch(TestKernel kernel, uint32_t blocks, uint64_t pointer) {
    return launch_command(launch_of(kernel, blocks, 64), "test", bytes_of(pointer));
  }

  void use_the_aperture_in_every_way() {
    tlm::tlm_dmi range;
    ASSERT_TRUE(bus->get_direct_mem_ptr(prepare(tlm::TLM_WRITE_COMMAND, GPU_APERTURE + 5, nullptr, 0), range));
    EXPECT_EQ(range.get_start_address(), GPU_APERTURE);
    EXPECT_EQ(range.get_end_address(), this->device.address_bytes() - 1);
    EXPECT_GT(range.get_read_latency(), sc_core::sc_time(800, sc_core::SC_NS));

    constexpr unsigned BYTES = 64;
    const uint64_t address = this->device.address_bytes() - BYTES;
    char *direct = reinterpret_cast<char *>(range.get_dmi_ptr()) + (address - GPU_APERTURE);
    std::string expected(BYTES, '\0'), seen = expected;
    for (int step = 0; step < 30; step++) {
      const auto first = static_cast<unsigned>(random() % BYTES);
      const auto count = static_cast<unsigned>(1 + random() % (BYTES - first));
      std::string data = this->random_bytes(count);
      std::vector<unsigned char> enables(step % 3 ? 0 : random() % 6);
      for (unsigned char &enable : enables) enable = random() % 2 ? TLM_BYTE_ENABLED : TLM_BYTE_DISABLED;
      for (unsigned byte = 0; byte < count; byte++) {
        if (enables.empty() || enables[byte % enables.size()]) expected[first + byte] = data[byte];
      }
      if (step % 3 == 0) access(tlm::TLM_WRITE_COMMAND, address + first, data.data(), count, enables);
      if (step % 3 == 1) bus->transport_dbg(prepare(tlm::TLM_WRITE_COMMAND, address + first, data.data(), count));
      if (step % 3 == 2) data.copy(direct + first, count);
      access(tlm::TLM_READ_COMMAND, address, seen.data(), BYTES);
      ASSERT_EQ(seen, expected);
      ASSERT_EQ(std::string(direct, BYTES), expected);
    }
  }

  // Copies there and back at odd addresses, and runs kernels that store to the host and count there.
  void compute() {
    const std::string data = this->random_bytes(20000 + random() % 9000);
    const uint64_t from = SOURCE + random() % 5000, to = RESULT + random() % 5000, indices = RESULT + 0x10000;
    const auto blocks = static_cast<uint32_t>(1 + random() % 6);
    std::string expected;
    for (uint32_t index = 0; index < 64 * blocks; index++) expected += bytes_of(index);
    memory.write(from, data);
    memory.write(indices, std::string(0x1004, '\0'));

    submit(copy_command(GPU_SPACE_HOST, from, GPU_SPACE_VIRTUAL, BUFFER, data.size()) +
           launch(STORE_INDEX, blocks, HOST_WINDOW + indices) +
           launch(COUNT_THREADS, blocks, HOST_WINDOW + indices + 0x1000) +
           copy_command(GPU_SPACE_VIRTUAL, BUFFER, GPU_SPACE_HOST, to, data.size()) +
           signal_command(GPU_SIGNAL_INTERRUPT));
    EXPECT_EQ(await_interrupt(), GPU_INTERRUPT_SIGNAL(0));
    EXPECT_TRUE(memory.read(to, data.size()) == data) << this->name();
    EXPECT_TRUE(memory.read(indices, expected.size()) == expected) << this->name();
    EXPECT_EQ(memory.read(indices + 0x1000, 4), bytes_of(64 * blocks)) << this->name();
  }

  void survive_a_refused_dma() {
    submit(copy_command(GPU_SPACE_HOST, Base::MEMORY_BYTES - 9000, GPU_SPACE_PHYSICAL, BUFFER, 30000));
    EXPECT_EQ(await_interrupt(), GPU_INTERRUPT_ERROR);
    EXPECT_EQ(get(QUEUE + GPU_QUEUE_ERROR), GPU_ERROR_HOST_BUS);
    put(QUEUE + GPU_QUEUE_RESET, 1);
  }

  // A kernel that spins for 60 us has run for that many of the GPU's cycles, at any resolution.
  void keep_time() {
    put(GPU_APERTURE + FLAG, 0);
    submit(launch(AWAIT_FLAG, 1, FLAG) + signal_command(GPU_SIGNAL_INTERRUPT));
    sc_core::wait(60, sc_core::SC_US);
    const double released_ns = sc_core::sc_time_stamp().to_seconds() * 1e9;
    put(GPU_APERTURE + FLAG, 1);
    await_interrupt();
    const double cycles_per_ns = get(GPU_CLOCK_KHZ) / 1e6;
    const KernelRecord &kernel = kernels_.back();
    EXPECT_NEAR(kernel.start_ns + kernel.cycles / cycles_per_ns, released_ns, 3000) << this->name();
    EXPECT_GT(kernel.cycles / cycles_per_ns, 50000);
  }

  void be_reset_in_mid_kernel() {
    put(GPU_APERTURE + FLAG, 0);
    const bool copies = random() % 2;
    submit(signal_command(GPU_SIGNAL_INTERRUPT) +
           (copies ? copy_command(GPU_SPACE_HOST, 0x100000, GPU_SPACE_VIRTUAL, BUFFER, 0x100000)
                   : launch(AWAIT_FLAG, 3, random() % 2 ? FLAG : HOST_WINDOW + FLAG)));
    this->await_edge();
    sc_core::wait(static_cast<double>(random() % 8000), sc_core::SC_NS);
    EXPECT_EQ(get(QUEUE + GPU_QUEUE_STATE), GPU_QUEUE_BUSY);
    this->pulse_reset();
    EXPECT_EQ(get(QUEUE + GPU_QUEUE_DOORBELL) | get(GPU_INTERRUPT_ENABLE) | get(GPU_INTERRUPT_STATUS), 0u);
    boot();
  }

  const bool is_timed_;
  std::vector<KernelRecord> kernels_;
};

TEST(GpuProtocol, HoldsAmongAwkwardPeers) { run_platforms<AwkwardGpuHost<32>>(0); }

TEST(GpuProtocol, HoldsWithSocketsOfNoWidthAndACoarseResolution) {
  sc_core::sc_set_time_resolution(1, sc_core::SC_NS);
  run_platforms<AwkwardGpuHost<0>>(5);
}

TEST(GpuProtocol, APointerServesItsRangeUpToTheLastByteAndNoFurther) {
  struct Host : AwkwardPlatform<Gpu<32>, 32> {
    Host(const sc_core::sc_module_name &name, uint32_t /*seed*/)
        : AwkwardPlatform(name, 2, Manners(2).applied_to(test_machine(), "gpu.link.")) {
      memory.moves_pages = false;
    }
    // The ring is on the GPU, so that the command's own DMA is the only one.
    uint64_t transactions_for_signal(uint64_t address) {
      const uint64_t before = from_device.transactions;
      const uint32_t position = get(GPU_QUEUE(0) + GPU_QUEUE_DOORBELL);
      std::string command = signal_command(GPU_SIGNAL_WRITE, address, address);
      access(tlm::TLM_WRITE_COMMAND, GPU_APERTURE + position, command.data(), sizeof(gpu_signal_command));
      put(GPU_QUEUE(0) + GPU_QUEUE_DOORBELL, position + sizeof(gpu_signal_command));
      wait(20, sc_core::SC_US);
      EXPECT_EQ(memory.read(address, 8), bytes_of(address));
      return from_device.transactions - before;
    }
    void script() override {
      put(GPU_QUEUE(0) + GPU_QUEUE_RING_SPACE, GPU_SPACE_PHYSICAL);
      put(GPU_QUEUE(0) + GPU_QUEUE_RING_BYTES, 4096);
      EXPECT_EQ(transactions_for_signal(0x5000), 1u);
      EXPECT_EQ(transactions_for_signal(0x5ff8), 0u);
      EXPECT_EQ(transactions_for_signal(0x5ff9), 1u);
      EXPECT_EQ(transactions_for_signal(0x4fff), 1u);
    }
  };
  run_platforms<Host>(0, 1);
}

TEST(Signals, ChangeAtTheirOwnTimesAlthoughTheModulesRunAhead) {
  Signals signals("signals", {"host.gpu.commands.irq", "host.gpu.link"});
  MockHost<> host("host", test_machine(), false, &signals);
  EXPECT_THROW(signals["host.gpu.sm0.warp0.pc"], std::runtime_error);
  const Signals::Signal &irq = signals["host.gpu.commands.irq"], &sending = signals["host.gpu.link.to_gpu_bytes"];
  host.boot();
  host.submit(copy_command(GPU_SPACE_HOST, host.DATA, GPU_SPACE_PHYSICAL, 0x8000, 4096) +
              signal_command(GPU_SIGNAL_INTERRUPT));
  unsigned busy_ns = 0, disagreeing_ns = 0;
  for (int step = 0; step < 10000; step++) {
    run_microseconds(0.001);
    busy_ns += sending.read() == 4096 + 32 * 32;
    disagreeing_ns += irq.read() != host.irq.read();
  }
  EXPECT_EQ(irq.read(), 1u);
  EXPECT_LE(disagreeing_ns, 1u);
  EXPECT_NEAR(busy_ns, (4096 + 32 * 32) / 15.75, 1);
}

}  // namespace
}  // namespace gpuvp::test
