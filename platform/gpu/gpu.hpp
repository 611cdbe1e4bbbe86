// The GPU as one SystemC module, for our board or anyone's. models/registers/gpu.h says how to program it.
//
//   gpuvp::Gpu<> gpu("gpu", configuration);
//   bus.to_gpu.bind(gpu.registers);  gpu.dma.bind(bus.from_gpu);  gpu.irq.bind(interrupt_signal);
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "platform/common/recorder.hpp"
#include "platform/config/configuration.hpp"
#include "platform/dram/dram_binder.hpp"

struct sm;
struct sparse_memory;

namespace gpuvp {

class HostPort;

// All of the GPU that does not depend on the width of its sockets.
class GpuBase : public sc_core::sc_module {
 public:
  // A level, active high.
  sc_core::sc_out<bool> irq{"irq"};
  // Optional, active high. Ends all work and returns the registers to their first values; memory keeps its bytes.
  sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 1, sc_core::SC_ZERO_OR_MORE_BOUND> reset{"reset"};

  ~GpuBase() override;

  // How much of a bus's address map `registers` answers for: the registers, then the aperture.
  uint64_t address_bytes() const;

  // Whether kernels are running that will never end unless the host acts: every warp is at a barrier or goes round a
  // loop that changes nothing, and nothing else is under way. With a host that is asleep for good, that is a deadlock.
  bool is_stuck() const;

  // Lines that say, for each running kernel, where its live warps stand. Empty if no kernel is running.
  std::vector<std::string> describe_warps() const;

  // For a run that is cut short: hands the Recorder each kernel and copy that is still running, marked as not
  // completed, and brings the counters up to the present. Call it before reading them.
  void close_records();

  // Takes a GPU that was built in `lt` to `at`, amid whatever it is doing. Its caches start empty.
  void start_timing();

  // For a debugger.
  std::vector<sm *> sm_models() const;
  const sparse_memory &memory() const;

  // For a board whose cores share the L2. Null unless gpu.l2.shared_with_host is set.
  HostPort *host_port();

 protected:
  GpuBase(const sc_core::sc_module_name &name, const Configuration &configuration, Recorder *recorder,
          const DramBinder &own_dram);

  tlm::tlm_fw_transport_if<> &register_interface();
  tlm::tlm_bw_transport_if<> &dma_interface();
  void send_dma_through(sc_core::sc_port_b<tlm::tlm_fw_transport_if<>> &port);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

template <unsigned BusWidth = 32>
class Gpu : public GpuBase {
 public:
  // The registers and the aperture. Addresses are offsets from the GPU's base.
  tlm::tlm_target_socket<BusWidth> registers{"registers"};
  // The GPU's accesses to the host, by bus address.
  tlm::tlm_initiator_socket<BusWidth> dma{"dma"};

  // The configuration is copied. A recorder must outlive the Gpu. Without one, a guest's mistakes become
  // SystemC warnings of the type "gpuvp/guest". Throws Error for a machine that cannot be built.
  Gpu(const sc_core::sc_module_name &name, const Configuration &configuration)
      : Gpu(name, configuration, nullptr, nullptr) {}
  Gpu(const sc_core::sc_module_name &name, const Configuration &configuration, Recorder &recorder,
      const DramBinder &own_dram = nullptr)
      : Gpu(name, configuration, &recorder, own_dram) {}

 private:
  Gpu(const sc_core::sc_module_name &name, const Configuration &configuration, Recorder *recorder,
      const DramBinder &own_dram)
      : GpuBase(name, configuration, recorder, own_dram) {
    registers.bind(register_interface());
    dma.bind(dma_interface());
    send_dma_through(dma);
  }
};

}  // namespace gpuvp
