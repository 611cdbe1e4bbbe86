// A memory model of your own behind the L2. Two GPUs share a bus and run the same kernel at once: one has gpuvp's
// DRAM, and the other the model below.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <deque>
#include <iostream>

#include "bus_and_memory.hpp"
#include "platform/gpu/gpu.hpp"
#include "platform/native_driver/native_driver.hpp"

// A channel that moves a byte a nanosecond, one request at a time. It only keeps time: the Gpu holds the bytes.
class SlowChannel : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<SlowChannel> socket{"socket"};
  uint64_t bytes_moved = 0;

  explicit SlowChannel(const sc_core::sc_module_name &name) : sc_module(name) {
    socket.register_nb_transport_fw(this, &SlowChannel::serve);
  }

 private:
  tlm::tlm_sync_enum serve(tlm::tlm_generic_payload &payload, tlm::tlm_phase & /*phase*/, sc_core::sc_time &delay) {
    const sc_core::sc_time &now = sc_core::sc_time_stamp();
    free_at_ = std::max(free_at_, now + delay) + sc_core::sc_time(payload.get_data_length(), sc_core::SC_NS);
    delay = free_at_ - now;
    bytes_moved += payload.get_data_length();
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return tlm::TLM_COMPLETED;
  }

  sc_core::sc_time free_at_;
};

constexpr uint64_t REGION_BYTES = 0x100000, GPU_STRIDE = 0x10000000000;
constexpr uint32_t BLOCKS = 256, THREADS = 256;

// A GPU, with a driver that runs a kernel on it.
class Card : public sc_core::sc_module {
 public:
  bool right = false;

  Card(const sc_core::sc_module_name &name, uint64_t slot, Bus &bus, Memory &ram, const gpuvp::DramBinder &own_dram)
      : sc_module(name),
        gpu_("gpu", machine(), recorder_, own_dram),
        driver_("driver", (slot + 1) * GPU_STRIDE,
                {&ram.bytes[slot * REGION_BYTES], slot * REGION_BYTES, REGION_BYTES}) {
    bus.map((slot + 1) * GPU_STRIDE, gpu_.address_bytes(), gpu_.registers);
    gpu_.dma.bind(bus.initiators);
    driver_.bus.bind(bus.initiators);
    gpu_.irq.bind(interrupt_);
    driver_.irq.bind(interrupt_);
    recorder_.on_kernel = [this](const gpuvp::KernelRecord &kernel) {
      std::cout << this->name() << ": " << kernel.name << " took " << kernel.cycles << " cycles\n";
    };
    sc_core::sc_spawn([this] { run_kernel(); });
  }

 private:
  static gpuvp::Configuration machine() {
    gpuvp::Configuration machine = gpuvp::Configuration::load("small");
    machine.set("gpu.l2.size", "64KiB");  // less than the kernel's data
    return machine;
  }

  void run_kernel() {
    std::vector<int> numbers(BLOCKS * THREADS, 7);
    const size_t bytes = numbers.size() * sizeof(int);
    driver_.load(KERNEL_IMAGE);
    const uint64_t on_gpu = driver_.allocate(bytes);
    driver_.copy_to_gpu(on_gpu, numbers.data(), bytes);
    driver_.launch("scale", {BLOCKS}, {THREADS}, on_gpu, 6);
    driver_.copy_from_gpu(numbers.data(), on_gpu, bytes);
    right = numbers == std::vector<int>(numbers.size(), 42);
  }

  gpuvp::Recorder recorder_;
  gpuvp::Gpu<> gpu_;
  gpuvp::NativeDriver<> driver_;
  sc_core::sc_signal<bool> interrupt_{"interrupt"};
};

int sc_main(int /*argc*/, char * /*argv*/[]) {
  Bus bus("bus");
  Memory ram("ram", 2 * REGION_BYTES);
  bus.map(0, ram.bytes.size(), ram.socket);

  std::deque<SlowChannel> channels;
  Card stock("stock", 0, bus, ram, nullptr);
  Card slow("slow", 1, bus, ram, [&](uint32_t channel, tlm::tlm_initiator_socket<> &socket) {
    socket.bind(channels.emplace_back(("channel" + std::to_string(channel)).c_str()).socket);
  });
  sc_core::sc_start();

  for (const SlowChannel &channel : channels) std::cout << channel.name() << ": " << channel.bytes_moved << " bytes\n";
  std::cout << (stock.right && slow.right ? "both right\n" : "wrong\n");
  return stock.right && slow.right ? 0 : 1;
}
