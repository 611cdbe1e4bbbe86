// How a user puts a DRAM model of their own in place of ours.
#pragma once

#include <cstdint>
#include <functional>
#include <tlm>

namespace gpuvp {

// Binds a channel's socket to a base-protocol target. It is called once for each channel, as the GPU is built.
using DramBinder = std::function<void(uint32_t channel, tlm::tlm_initiator_socket<> &socket)>;

}  // namespace gpuvp
