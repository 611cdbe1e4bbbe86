// A Gpu between a mock bus and a mock memory, with what a test needs to act as its driver.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/registers/page_table.h"
#include "platform/gpu/gpu.hpp"
#include "tests/models/command_processor/commands.hpp"

namespace gpuvp::test {

// Each kernel takes one argument, a pointer.
// clang-format off
inline constexpr uint32_t TEST_KERNELS[] = {
    // STORE_INDEX: ld t0,0(a0); csrr t1,block; csrr t2,size; csrr t3,thread; mul t1,t1,t2; add t1,t1,t3
    0x00053283, 0xcc302373, 0xcc6023f3, 0xcc002e73, 0x02730333, 0x01c30333,
    // slli t2,t1,2; add t0,t0,t2; sw t1,0(t0); ret
    0x00231393, 0x007282b3, 0x0062a023, 0x00008067,
    // COUNT_THREADS: ld t0,0(a0); li t1,1; amoadd.w x0,t1,(t0); ret
    0x00053283, 0x00100313, 0x0062a02f, 0x00008067,
    // AWAIT_FLAG: ld t0,0(a0); 1: volatile lw t1,0(t0); beqz t1,1b; ret
    0x00053283, 0x0002a32b, 0xfe030ee3, 0x00008067};
// clang-format on
enum TestKernel : uint64_t { STORE_INDEX = 0x1000, COUNT_THREADS = 0x1028, AWAIT_FLAG = 0x1038 };

inline Configuration test_machine(simulation_mode mode = MODE_AT) {
  Configuration machine = Configuration::load("small");
  machine.mode = mode;
  machine.set("gpu.memory.size", "32MiB");
  return machine;
}

inline Recorder recorder_with(trace_sink *trace) {
  Recorder recorder;
  recorder.trace = trace;
  return recorder;
}

template <unsigned Width = 32>
class MockHost : public sc_core::sc_module {
 public:
  static constexpr uint64_t RING_BYTES = 0x1000, DATA = 0x100000;  // the host's rings start at 0
  static constexpr uint64_t HOST_WINDOW = GPU_LARGE_PAGE_BYTES;

  explicit MockHost(const sc_core::sc_module_name &name, const Configuration &machine = test_machine(),
                    bool wire_reset = false, trace_sink *trace = nullptr, const DramBinder &own_dram = nullptr)
      : sc_module(name), recorder(recorder_with(trace)), gpu("gpu", machine, recorder, own_dram) {
    recorder.on_kernel = [this](const KernelRecord &kernel) { kernels.push_back(kernel); };
    recorder.on_guest_error = [this](const std::string &line) { errors.push_back(line); };
    bus.bind(gpu.registers);
    gpu.dma.bind(memory_socket);
    gpu.irq.bind(irq);
    if (wire_reset) gpu.reset.bind(reset);
    memory_socket.register_b_transport(this, &MockHost::serve);
  }

  // Loads the kernels, and sets up two queues whose interrupts are on.
  void boot() {
    if (!sc_core::sc_start_of_simulation_invoked() || sc_core::sc_pending_activity_at_current_time()) {
      sc_core::sc_start(sc_core::SC_ZERO_TIME);
    }
    put(GPU_APERTURE + STORE_INDEX, TEST_KERNELS);
    for (uint32_t queue = 0; queue < 2; queue++) {
      put<uint64_t>(GPU_QUEUE(queue) + GPU_QUEUE_RING_ADDRESS, queue * RING_BYTES);
      put<uint32_t>(GPU_QUEUE(queue) + GPU_QUEUE_RING_BYTES, RING_BYTES);
    }
    put<uint32_t>(GPU_INTERRUPT_ENABLE, ~0u);
  }

  // For queue 0: the first large page is the GPU's, and the next is the host's first.
  void map_pages(uint64_t first_page = 0) {
    constexpr uint64_t ROOT = 0x1000000, LEAF = GPU_PAGE_VALID | GPU_PAGE_WRITABLE | GPU_PAGE_LARGE;
    put<uint64_t>(GPU_APERTURE + ROOT, (ROOT + 0x1000) | GPU_PAGE_VALID);
    put<uint64_t>(GPU_APERTURE + ROOT + 0x1000, (ROOT + 0x2000) | GPU_PAGE_VALID);
    put<uint64_t>(GPU_APERTURE + ROOT + 0x2000, first_page | LEAF);
    put<uint64_t>(GPU_APERTURE + ROOT + 0x2008, GPU_PAGE_HOST | LEAF);
    put<uint64_t>(GPU_QUEUE(0) + GPU_QUEUE_PAGE_TABLE_ROOT, ROOT);
  }

  // As riscv-vp sends it: no streaming width, and a status that is already OK.
  tlm::tlm_generic_payload &prepare(tlm::tlm_command command, uint64_t address, const void *data, unsigned bytes) {
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(static_cast<unsigned char *>(const_cast<void *>(data)));
    payload.set_data_length(bytes);
    payload.set_streaming_width(0);
    payload.set_byte_enable_ptr(nullptr);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return payload;
  }
  tlm::tlm_response_status transport(tlm::tlm_generic_payload &prepared) {
    delay = sc_core::SC_ZERO_TIME;
    in_register_access_ = true;
    bus->b_transport(prepared, delay);
    in_register_access_ = false;
    return prepared.get_response_status();
  }
  template <class Value = uint32_t>
  Value get(uint64_t address) {
    Value value{};
    EXPECT_EQ(transport(prepare(tlm::TLM_READ_COMMAND, address, &value, sizeof value)), tlm::TLM_OK_RESPONSE)
        << address;
    return value;
  }
  template <class Value>
  void put(uint64_t address, const Value &value) {
    EXPECT_EQ(transport(prepare(tlm::TLM_WRITE_COMMAND, address, &value, sizeof value)), tlm::TLM_OK_RESPONSE)
        << address;
  }

  void submit(const std::string &commands, uint32_t queue = 0) {
    uint32_t position = get(GPU_QUEUE(queue) + GPU_QUEUE_DOORBELL);
    for (const char byte : commands) memory[queue * RING_BYTES + position++ % RING_BYTES] = static_cast<uint8_t>(byte);
    put(GPU_QUEUE(queue) + GPU_QUEUE_DOORBELL, position);
  }
  void launch(TestKernel kernel, uint32_t blocks, uint32_t threads, uint64_t pointer,
              const std::string &name = "_Z4testPj") {
    submit(launch_command(launch_of(kernel, blocks, threads), name, bytes_of(pointer)));
  }
  uint32_t &word(uint64_t address) { return *reinterpret_cast<uint32_t *>(&memory.at(address)); }

  Recorder recorder;
  Gpu<Width> gpu;
  tlm_utils::simple_initiator_socket<MockHost, Width> bus{"bus"};
  tlm_utils::simple_target_socket<MockHost, Width> memory_socket{"memory"};
  sc_core::sc_signal<bool> irq{"irq"}, reset{"reset"};
  std::vector<uint8_t> memory = std::vector<uint8_t>(2 * DATA);
  std::vector<KernelRecord> kernels;
  std::vector<std::string> errors;
  tlm::tlm_generic_payload payload;
  sc_core::sc_time delay;  // of the latest access
  bool memory_waits = false, memory_leaves_incomplete = false;

 private:
  void serve(tlm::tlm_generic_payload &dma, sc_core::sc_time &dma_delay) {
    EXPECT_FALSE(in_register_access_);
    EXPECT_EQ(dma.get_response_status(), tlm::TLM_INCOMPLETE_RESPONSE);
    EXPECT_EQ(dma.get_byte_enable_ptr(), nullptr);
    EXPECT_EQ(dma.get_streaming_width(), dma.get_data_length());
    if (memory_waits) wait(std::exchange(dma_delay, sc_core::SC_ZERO_TIME) + sc_core::sc_time(3, sc_core::SC_US));
    if (dma.get_address() + dma.get_data_length() > memory.size()) {
      dma.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    uint8_t *from = &memory[dma.get_address()], *to = dma.get_data_ptr();
    if (dma.is_write()) std::swap(from, to);
    std::copy_n(from, dma.get_data_length(), to);
    if (!memory_leaves_incomplete) dma.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  bool in_register_access_ = false;
};

inline void run_microseconds(double microseconds) { sc_core::sc_start(microseconds, sc_core::SC_US); }

// Fails if anything still ticks after 10 ms. Time stays at the last event.
inline void run_until_idle() {
  sc_core::sc_start(sc_core::sc_time(10, sc_core::SC_MS), sc_core::SC_EXIT_ON_STARVATION);
  EXPECT_FALSE(sc_core::sc_pending_activity());
}

}  // namespace gpuvp::test
