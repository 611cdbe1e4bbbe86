// gpuvp::Gpu in a platform of your own, with no RISC-V host: the driver, compiled natively, runs a kernel through
// your bus. SystemC's own sc_trace writes own_platform.vcd.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <iostream>
#include <numeric>

#include "bus_and_memory.hpp"
#include "platform/gpu/gpu.hpp"
#include "platform/native_driver/native_driver.hpp"
#include "platform/signals/signals.hpp"

constexpr uint64_t RAM_BASE = 0x80000000, RAM_BYTES = 0x100000, GPU_BASE = 0x100000000;
constexpr uint32_t BLOCKS = 16, THREADS = 256;

// Returns how many results are right.
static size_t run_kernel(gpuvp::NativeDriver<> &driver) {
  std::vector<int> numbers(BLOCKS * THREADS);
  std::iota(numbers.begin(), numbers.end(), 0);
  const size_t bytes = numbers.size() * sizeof(int);

  driver.load(KERNEL_IMAGE);
  const uint64_t on_gpu = driver.allocate(bytes);
  driver.copy_to_gpu(on_gpu, numbers.data(), bytes);
  driver.launch("scale", {BLOCKS}, {THREADS}, on_gpu, 3);
  driver.copy_from_gpu(numbers.data(), on_gpu, bytes);

  size_t right = 0;
  for (size_t index = 0; index < numbers.size(); index++) right += numbers[index] == 3 * static_cast<int>(index);
  return right;
}

int sc_main(int /*argc*/, char * /*argv*/[]) {
  gpuvp::Signals signals("signals", {"gpu.sm0", "gpu.link"});
  gpuvp::Recorder recorder;
  recorder.trace = &signals;
  recorder.on_kernel = [](const gpuvp::KernelRecord &kernel) {
    std::cout << kernel.name << " took " << kernel.cycles << " cycles\n";
  };

  Bus bus("bus");
  Memory ram("ram", RAM_BYTES);
  gpuvp::Gpu<> gpu("gpu", gpuvp::Configuration::load("small"), recorder);
  gpuvp::NativeDriver<> driver("driver", GPU_BASE, {ram.bytes.data(), RAM_BASE, RAM_BYTES});
  sc_core::sc_signal<bool> interrupt("interrupt");

  bus.map(RAM_BASE, RAM_BYTES, ram.socket);
  bus.map(GPU_BASE, gpu.address_bytes(), gpu.registers);
  gpu.dma.bind(bus.initiators);
  driver.bus.bind(bus.initiators);
  gpu.irq.bind(interrupt);
  driver.irq.bind(interrupt);

  sc_core::sc_trace_file *waveform = sc_core::sc_create_vcd_trace_file("own_platform");
  sc_trace(waveform, gpu.irq, "gpu.irq");
  sc_trace(waveform, signals, "");

  size_t right = 0;
  sc_core::sc_spawn([&] { right = run_kernel(driver); });
  sc_core::sc_start();  // nothing ticks, so this returns when the work is done
  sc_core::sc_close_vcd_trace_file(waveform);

  std::cout << right << " of " << BLOCKS * THREADS << " right after " << sc_core::sc_time_stamp() << '\n';
  return right == BLOCKS * THREADS ? 0 : 1;
}
