// A driver that writes nonsense into every register and every field of every command, on a bus where the GPU's DMA can
// reach the GPU's own registers. The model survives, blames the guest, and works after a reset.
// --gtest_random_seed=N tries other nonsense.
#include <cstring>
#include <random>
#include <set>

#include "tests/platform/gpu/mock_host.hpp"

namespace gpuvp::test {
namespace {

class CarelessDriver : public sc_core::sc_module {
 public:
  CarelessDriver(const sc_core::sc_module_name &name, uint32_t seed)
      : sc_module(name), random_(seed), gpu_("gpu", machine(seed), recorder_) {
    bus_.bind(gpu_.registers);
    gpu_.dma.bind(from_gpu_);
    gpu_.irq.bind(irq_);
    gpu_.reset.bind(reset_);
    from_gpu_.register_b_transport(this, &CarelessDriver::route);
    recorder_.on_guest_error = [this](const std::string &line) { complaints.insert(line.substr(0, 50)); };
    SC_THREAD(misbehave);
  }

  std::set<std::string> complaints;
  unsigned recoveries = 0;
  static constexpr unsigned ROUNDS = 40;

 private:
  SC_HAS_PROCESS(CarelessDriver);

  static constexpr uint64_t GPU_BASE = 0x10000000, RING_BYTES = 0x1000, COUNTER = 0x8000, QUEUES = 4;

  static Configuration machine(uint32_t seed) {
    Configuration machine = test_machine(seed % 2 ? MODE_AT : MODE_LT);
    machine.set("gpu.link.latency", "20ns");
    machine.set("gpu.quantum_cycles", "100");
    return machine;
  }

  void route(tlm::tlm_generic_payload &dma, sc_core::sc_time &delay) {
    const uint64_t address = dma.get_address();
    if (address >= GPU_BASE) {
      dma.set_address(address - GPU_BASE);
      return bus_->b_transport(dma, delay);
    }
    const bool fits = address + dma.get_data_length() <= memory_.size();
    dma.set_response_status(fits ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (fits && dma.is_read()) std::memcpy(dma.get_data_ptr(), &memory_[address], dma.get_data_length());
    if (fits && dma.is_write()) std::memcpy(&memory_[address], dma.get_data_ptr(), dma.get_data_length());
  }

  bool access(tlm::tlm_command command, uint64_t address, const void *data, size_t bytes) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char *>(const_cast<void *>(data)));
    payload.set_data_length(static_cast<unsigned>(bytes));
    sc_core::sc_time delay;
    bus_->b_transport(payload, delay);
    return payload.is_response_ok();
  }
  bool put(uint64_t address, uint32_t value) { return access(tlm::TLM_WRITE_COMMAND, address, &value, sizeof value); }
  uint32_t get(uint64_t address) {
    uint32_t value = 0;
    access(tlm::TLM_READ_COMMAND, address, &value, sizeof value);
    return value;
  }

  template <class Values = std::initializer_list<uint64_t>>
  uint64_t one_of(const Values &values) {
    return *(values.begin() + random_() % values.size());
  }
  uint64_t nonsense() {
    return one_of({0, 0, 0, 1, 2, 8, 0x1000, 0x4000, 32 * MIB - 0x1000, 32 * MIB, UINT32_MAX, UINT64_MAX,
                   UINT64_MAX - 0xfff, UINT64_C(1) << random_() % 64, random_() >> random_() % 64,
                   GPU_BASE + one_of(registers_), GPU_BASE + GPU_APERTURE});
  }

  // A good command, with or without its optional tail, in which a few fields are then spoilt.
  std::string spoilt_command() {
    const auto with_tail = [&](const std::string &command, const auto &tail) {
      return random_() % 2 ? ended_with(command, tail) : command;
    };
    const gpu_rows rows{nonsense(), nonsense(), nonsense()};
    const auto space = [&] { return static_cast<gpu_space>(random_() % 3); };
    const std::string commands[] = {
        with_tail(launch_command(launch_of(one_of({STORE_INDEX, COUNT_THREADS}), 3, 40), "", bytes_of(nonsense())),
                  gpu_launch_options{}),
        with_tail(copy_command(space(), 0x4000, space(), 0x6000, one_of({0, 4, 5000})), rows),
        with_tail(bytes_of(gpu_fill_command{
                      {GPU_COMMAND_FILL, sizeof(gpu_fill_command)}, 0x4000, one_of({0, 4, 5000}), space(), 1}),
                  rows),
        invalidate_command(0),
        timestamp_command(0x4000),
        signal_command(GPU_SIGNAL_WRITE | GPU_SIGNAL_INTERRUPT, nonsense(), 1),
        wait_command(0x4000, 0),
        bytes_of(gpu_clone_command{{GPU_COMMAND_CLONE, sizeof(gpu_clone_command)}, 0x4000, 0x6000, 2, 0})};
    std::string command = commands[random_() % std::size(commands)];
    for (uint64_t count = random_() % 3; count--;) {
      const size_t bytes = one_of({4, 8}), field = 8 + random_() % (command.size() - 8) / bytes * bytes;
      command.replace(field, bytes, bytes_of(nonsense()), 0, bytes);
    }
    return command;
  }

  void submit(uint32_t queue, const std::string &commands) {
    commands.copy(&memory_[queue * RING_BYTES], commands.size());
    put(GPU_QUEUE(queue) + GPU_QUEUE_RING_ADDRESS, queue * RING_BYTES);
    put(GPU_QUEUE(queue) + GPU_QUEUE_RING_BYTES, RING_BYTES);
    put(GPU_QUEUE(queue) + GPU_QUEUE_DOORBELL, static_cast<uint32_t>(commands.size()));
  }

  void await_queues() {
    for (uint32_t queue = 0; queue < QUEUES; queue++) {
      while (get(GPU_QUEUE(queue) + GPU_QUEUE_STATE) == GPU_QUEUE_BUSY) wait(1, sc_core::SC_US);
    }
  }

  void reset_and_count() {
    reset_.write(true);
    wait(1, sc_core::SC_NS);
    await_queues();  // for the accesses that were on their way
    reset_.write(false);
    wait(sc_core::SC_ZERO_TIME);
    access(tlm::TLM_WRITE_COMMAND, GPU_APERTURE + STORE_INDEX, TEST_KERNELS, sizeof TEST_KERNELS);
    put(GPU_APERTURE + COUNTER, 0);
    submit(0, launch_command(launch_of(COUNT_THREADS, 3, 40), "", bytes_of(COUNTER)));
    await_queues();
    recoveries += get(GPU_APERTURE + COUNTER) == 120;
    put(GPU_QUEUE(0) + GPU_QUEUE_RESET, 1);
  }

  void misbehave() {
    // Whatever can be written, but for all but the first of the queues and of the programs.
    for (uint64_t offset = 0; offset < GPU_QUEUE(2); offset += 4) {
      const bool repeats = offset > GPU_PROGRAM_SMS(0) && offset < GPU_PROGRAM_SMS(GPU_MAX_PROGRAMS);
      if (!repeats && put(offset, 0)) registers_.push_back(offset);
    }
    for (unsigned round = 0; round < ROUNDS; round++) {
      if (random_() % 2) put(GPU_FAULT_BUFFER_RECORDS, 4);
      if (random_() % 2) put(GPU_FAULT_BUFFER_ADDRESS, static_cast<uint32_t>(nonsense()));
      if (random_() % 3 == 0) put(GPU_QUEUE(1) + GPU_QUEUE_PAGE_TABLE_ROOT, 0x4000);
      for (uint32_t queue = 0; queue < QUEUES; queue++) submit(queue, spoilt_command() + spoilt_command());
      for (int step = 0; step < 6; step++) {
        if (random_() % 2) put(one_of(registers_), static_cast<uint32_t>(nonsense()));
        wait(static_cast<double>(random_() % 900), sc_core::SC_NS);
      }
      reset_and_count();
    }
  }

  std::mt19937_64 random_;
  Recorder recorder_;
  Gpu<> gpu_;
  tlm_utils::simple_initiator_socket<CarelessDriver> bus_{"bus"};
  tlm_utils::simple_target_socket<CarelessDriver> from_gpu_{"from_gpu"};
  sc_core::sc_signal<bool> irq_{"irq"}, reset_{"reset"};
  std::string memory_ = std::string(0x10000, '\0');
  std::vector<uint64_t> registers_;
};

TEST(ADriversMistakes, AreReportedAndNeverHarmTheModel) {
  const auto seed = 2 * static_cast<uint32_t>(GTEST_FLAG_GET(random_seed));
  CarelessDriver loose("loose", seed), timed("timed", seed + 1);
  run_until_idle();
  for (const CarelessDriver *driver : {&loose, &timed}) {
    EXPECT_EQ(driver->recoveries, CarelessDriver::ROUNDS) << driver->name();
    EXPECT_GT(driver->complaints.size(), 10u) << driver->name();
  }
}

}  // namespace
}  // namespace gpuvp::test
