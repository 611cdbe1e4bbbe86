// Everything between the SMs and the GPU's memory: rings, L2 banks, DRAM channels and the GMMU, joined together.
// It is not a module, so its modules become children of the one under construction: gpu.rings, gpu.l2_bank3,
// gpu.dram_crossbar, gpu.dram0, gpu.mmu. Build it after every other client of the agenda, since the rings run last.
#pragma once

#include <cstdint>
#include <memory>

#include "platform/common/gpu_context.hpp"
#include "platform/common/message_socket.hpp"
#include "platform/dram/dram_binder.hpp"

namespace gpuvp {

class HostPort;
class L2Sharing;

class MemorySystem {
 public:
  // Adds its counters to the context's recorder. Throws Error for a shape that cannot be built.
  explicit MemorySystem(const GpuContext &context, const DramBinder &own_dram = nullptr);
  MemorySystem(const MemorySystem &) = delete;
  MemorySystem &operator=(const MemorySystem &) = delete;
  ~MemorySystem();

  // In `at`, the agenda's window may be no longer than this.
  static uint64_t least_latency_cycles(const Configuration &configuration);

  // Each must be bound. A sender fills in `source` and `destination`, and its messages' cycles may come in any order.
  // A receiver should only queue the message and ask to be woken: in `lt` it is called from within the sender.
  MessageTarget &sm_socket(uint32_t sm);
  MessageTarget &hub_socket();

  // Null unless gpu.l2.shared_with_host is set.
  HostPort *host_port();
  L2Sharing &l2_sharing();

 private:
  struct Modules;
  std::unique_ptr<Modules> modules_;
};

}  // namespace gpuvp
