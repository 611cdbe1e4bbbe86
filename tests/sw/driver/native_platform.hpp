// gpuvp::Gpu in someone else's platform: a bus and a memory of the test's own, no RISC-V host, and the driver
// compiled natively, with SystemC threads for its processes and its interrupt handler.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <functional>

#include "platform/gpu/gpu.hpp"
#include "tests/sw/driver/native_host.hpp"

namespace gpuvp::test {

using sc_core::SC_NS;
using sc_core::sc_time;

class NativePlatform : public sc_core::sc_module, public NativeHost {
 public:
  SC_HAS_PROCESS(NativePlatform);

  NativePlatform(const sc_core::sc_module_name &name, const Configuration &configuration)
      : sc_module(name), gpu_("gpu", configuration) {
    to_gpu_.bind(gpu_.registers);
    gpu_.dma.bind(from_gpu_);
    gpu_.irq.bind(interrupt_);
    from_gpu_.register_b_transport(this, &NativePlatform::serve_dma);
    SC_THREAD(boot);
    SC_THREAD(handle_interrupts);
  }

  // Runs the programs side by side. False if one of them never ends.
  bool run(driver_pages pages, std::vector<std::function<void()>> programs, double most_ms = 50) {
    options.pages = pages;
    programs_ = std::move(programs);
    sc_core::sc_start(sc_time(most_ms, sc_core::SC_MS));
    return stopped_;
  }

  driver_options options{};
  gpuvp_driver *driver = nullptr;
  unsigned register_reads = 0, interrupts = 0;

 protected:
  virtual gpuvp_services offered_services() { return services(); }
  virtual bool reach(uint64_t bus_address, void *bytes, uint64_t count, bool write) {
    return dma(bus_address, bytes, count, write);
  }

 private:
  void boot() {
    gpuvp_services table = offered_services();
    driver = gpuvp_driver_start(&table, &options);
    ASSERT_NE(driver, nullptr);
    sc_core::sc_join all;
    for (const auto &program : programs_) all.add_process(sc_core::sc_spawn(program));
    all.wait();
    gpuvp_driver_stop(driver);
    stopped_ = true;
  }

  void handle_interrupts() {
    for (;; interrupts++) {
      while (!interrupt_) wait(interrupt_.posedge_event());
      gpuvp_driver_interrupt(driver);
    }
  }

  void serve_dma(tlm::tlm_generic_payload &payload, sc_time &delay) {
    bool done = reach(payload.get_address(), payload.get_data_ptr(), payload.get_data_length(), payload.is_write());
    payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    delay += sc_time(50, SC_NS);
  }

  uint32_t access_register(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char *>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_time delay(10, SC_NS);
    to_gpu_->b_transport(payload, delay);
    EXPECT_TRUE(payload.is_response_ok()) << "register " << offset;
    wait(delay);
    return value;
  }

  uint32_t read_register(uint32_t offset) override {
    register_reads++;
    return access_register(tlm::TLM_READ_COMMAND, offset, 0);
  }
  void write_register(uint32_t offset, uint32_t value) override {
    access_register(tlm::TLM_WRITE_COMMAND, offset, value);
  }
  void sleep_until(uint64_t deadline_ns) override {
    if (deadline_ns == GPUVP_NO_DEADLINE) return wait(woken_);
    wait(sc_time(static_cast<double>(deadline_ns - time_ns()), SC_NS), woken_);
  }
  uint64_t time_ns() override { return sc_core::sc_time_stamp().value() / sc_time(1, SC_NS).value(); }
  void wake_all() override { woken_.notify(); }
  void lock() override { mutex_.lock(); }
  void unlock() override { mutex_.unlock(); }

  Gpu<> gpu_;
  tlm_utils::simple_initiator_socket<NativePlatform> to_gpu_{"to_gpu"};
  tlm_utils::simple_target_socket<NativePlatform> from_gpu_{"from_gpu"};
  sc_core::sc_signal<bool> interrupt_{"interrupt"};
  sc_core::sc_mutex mutex_;
  sc_core::sc_event woken_;
  std::vector<std::function<void()>> programs_;
  bool stopped_ = false;
};

}  // namespace gpuvp::test
