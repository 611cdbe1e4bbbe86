#include "platform/memory_system/memory_system.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "platform/dram/dram_channel.hpp"
#include "platform/dram/dram_crossbar.hpp"
#include "platform/gmmu/gmmu.hpp"
#include "platform/host_port/host_port.hpp"
#include "platform/l2/l2_bank.hpp"
#include "platform/l2/l2_sharing.hpp"
#include "platform/mutex/mutex_holders.hpp"
#include "platform/mutex/mutex_nodes.hpp"
#include "platform/ring/rings.hpp"

namespace gpuvp {

// In the order in which they join the agenda.
struct MemorySystem::Modules {
  std::unique_ptr<L2Sharing> sharing;
  std::vector<std::unique_ptr<L2Bank>> banks;
  std::unique_ptr<DramCrossbar> crossbar;
  std::vector<std::unique_ptr<DramChannel>> channels;
  std::unique_ptr<Gmmu> gmmu;
  std::unique_ptr<Rings> rings;
  std::unique_ptr<MutexNodes> mutex_nodes;
  std::unique_ptr<HostPort> host_port;
  uint16_t hub_endpoint = 0;

  void add_l2(const GpuContext &context) {
    const auto l2 = context.configuration.get<l2_parameters>(l2_parameter_table);
    sharing = std::make_unique<L2Sharing>("l2_sharing", context, l2);
    for (uint32_t bank = 0; bank < context.shape.banks; bank++) {
      const std::string name = "l2_bank" + std::to_string(bank);
      banks.push_back(std::make_unique<L2Bank>(name.c_str(), context, l2, bank, sharing->model()));
    }
  }

  void add_dram(const GpuContext &context, const DramBinder &own_dram) {
    const auto dram = context.configuration.get<dram_parameters>(dram_parameter_table);
    crossbar = std::make_unique<DramCrossbar>("dram_crossbar", context, dram);
    for (uint32_t bank = 0; bank < banks.size(); bank++) banks[bank]->dram.bind(crossbar->bank_socket(bank));
    for (uint32_t channel = 0; channel < dram.channels; channel++) {
      if (own_dram) {
        own_dram(channel, crossbar->channel_socket(channel));
      } else {
        channels.push_back(std::make_unique<DramChannel>(("dram" + std::to_string(channel)).c_str(), context, dram));
        crossbar->channel_socket(channel).bind(channels.back()->socket);
      }
    }
  }

  void add_gmmu_and_rings(const GpuContext &context) {
    gmmu = std::make_unique<Gmmu>("mmu", context);
    gmmu->on_invalidate = [this](uint64_t cycle) {
      for (const auto &bank : banks) bank->unbuffer(cycle);
    };
    const uint32_t cores = cores_sharing_l2(context.configuration);
    rings = std::make_unique<Rings>("rings", context, cores > 0);
    if (cores) {
      host_port = std::make_unique<HostPort>("host_port", context, cores);
      host_port->ring.bind(rings->socket(host_endpoint(&context.shape)));
    }
    gmmu->ring.bind(rings->socket(gmmu_endpoint(&context.shape)));
    for (uint32_t bank = 0; bank < banks.size(); bank++) {
      banks[bank]->ring.bind(rings->socket(bank_endpoint(&context.shape, bank)));
    }
  }

  void add_mutex_nodes(const GpuContext &context) {
    const mutex_protocol *protocol = mutex_protocol_of(context.configuration);
    if (!protocol) return;
    mutex_nodes = std::make_unique<MutexNodes>("mutexes", context, *protocol, rings->model());
    mutex_nodes->ring.bind(rings->add_mutex_socket());
  }
};

MemorySystem::MemorySystem(const GpuContext &context, const DramBinder &own_dram)
    : modules_(std::make_unique<Modules>()) {
  context.configuration.validate();
  modules_->hub_endpoint = hub_endpoint(&context.shape);
  modules_->add_l2(context);
  modules_->add_dram(context, own_dram);
  modules_->add_gmmu_and_rings(context);
  modules_->add_mutex_nodes(context);
}

MemorySystem::~MemorySystem() = default;

uint64_t MemorySystem::least_latency_cycles(const Configuration &configuration) {
  return std::min(configuration.get<ring_parameters>(ring_parameter_table).latency_cycles,
                  configuration.get<dram_parameters>(dram_parameter_table).latency_cycles);
}

HostPort *MemorySystem::host_port() { return modules_->host_port.get(); }

L2Sharing &MemorySystem::l2_sharing() { return *modules_->sharing; }

MessageTarget &MemorySystem::sm_socket(uint32_t sm) { return modules_->rings->socket(sm_endpoint(sm)); }

MessageTarget &MemorySystem::hub_socket() { return modules_->rings->socket(modules_->hub_endpoint); }

}  // namespace gpuvp
