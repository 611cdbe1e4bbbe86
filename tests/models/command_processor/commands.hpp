// Commands for the GPU, as the bytes that go into a ring.
#pragma once

#include <string>

#include "models/registers/gpu.h"

namespace gpuvp::test {

template <class Value>
std::string bytes_of(const Value &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

inline std::string signal_command(uint32_t flags, uint64_t host_address = 0, uint64_t value = 0) {
  return bytes_of(gpu_signal_command{{GPU_COMMAND_SIGNAL, sizeof(gpu_signal_command)}, host_address, value, flags, 0});
}

inline std::string wait_command(uint64_t host_address, uint64_t value) {
  return bytes_of(gpu_wait_command{{GPU_COMMAND_WAIT, sizeof(gpu_wait_command)}, host_address, value});
}

// A launch with its options, or a copy with its rows.
template <class Ending>
std::string ended_with(std::string command, const Ending &ending) {
  const auto bytes = static_cast<uint32_t>(command.size() + sizeof ending);
  return command.replace(offsetof(gpu_command_header, bytes), sizeof bytes, bytes_of(bytes)) + bytes_of(ending);
}

inline std::string timestamp_command(uint64_t host_address) {
  return bytes_of(gpu_timestamp_command{{GPU_COMMAND_TIMESTAMP, sizeof(gpu_timestamp_command)}, host_address});
}

inline std::string invalidate_command(uint32_t address_space) {
  return bytes_of(gpu_invalidate_command{{GPU_COMMAND_INVALIDATE, sizeof(gpu_invalidate_command)}, address_space, 0});
}

inline std::string copy_command(gpu_space from_space, uint64_t from, gpu_space to_space, uint64_t to, uint64_t bytes) {
  return bytes_of(
      gpu_copy_command{{GPU_COMMAND_COPY, sizeof(gpu_copy_command)}, from, to, bytes, from_space, to_space});
}

inline gpu_launch_command launch_of(uint64_t entry, uint32_t blocks, uint32_t threads) {
  return {{GPU_COMMAND_LAUNCH, 0}, entry, {blocks, 1, 1}, {threads, 1, 1}, 16, 0, 0, 0, 0, 0, 0, 0};
}

inline std::string launch_command(gpu_launch_command launch, const std::string &name,
                                  const std::string &arguments = "") {
  launch.argument_bytes = static_cast<uint16_t>(arguments.size());
  launch.name_bytes = static_cast<uint16_t>(name.size());
  launch.header.bytes = gpu_launch_command_bytes(launch.argument_bytes, launch.name_bytes);
  std::string command = bytes_of(launch) + arguments + name;
  command.resize(launch.header.bytes);
  return command;
}

}  // namespace gpuvp::test
