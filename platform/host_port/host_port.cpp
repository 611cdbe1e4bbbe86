#include "platform/host_port/host_port.hpp"

#include <algorithm>

extern "C" {
#include "models/ring/ring.h"
}

namespace gpuvp {

HostPort::HostPort(const sc_core::sc_module_name &name, const GpuContext &context, uint32_t cores)
    : sc_module(name), context_(context), cores_(cores) {}

// A message's tag says whether its core waits for it.
message &HostPort::send(uint32_t core, uint64_t address, uint32_t bytes, bool writes, uint64_t cycle) {
  if (free_messages_.empty()) free_messages_.push_back(&messages_.emplace_back());
  message &sent = *free_messages_.back() = {};
  free_messages_.pop_back();
  sent.cycle = later(cycle, context_.agenda.horizon());
  sent.address = context_.shape.memory_bytes + address / LINE_BYTES * LINE_BYTES;
  sent.source = host_endpoint(&context_.shape);
  sent.destination = endpoint_of_address(&context_.shape, sent.address);
  sent.kind = writes ? MESSAGE_WRITE : MESSAGE_READ;
  sent.sectors = static_cast<uint8_t>(((1U << bytes / SECTOR_BYTES) - 1) << address % LINE_BYTES / SECTOR_BYTES);
  sent.whole_sectors = writes ? sent.sectors : 0;
  sent.program = static_cast<uint16_t>(core);
  ring.send(sent);
  return sent;
}

sc_core::sc_time HostPort::read(uint32_t core, uint64_t address, uint32_t bytes, const sc_core::sc_time &time) {
  const Clock &clock = context_.agenda.clock();
  Core &own = cores_[core];
  own.awaits_read = true;
  send(core, address, bytes, false, clock.cycle_at(time)).tag = true;
  while (own.awaits_read) sc_core::wait(own.answered);
  return clock.time_of(own.answer_cycle);
}

sc_core::sc_time HostPort::post(uint32_t core, uint64_t address, uint32_t bytes, bool writes, uint32_t slots,
                                const sc_core::sc_time &time) {
  const Clock &clock = context_.agenda.clock();
  Core &own = cores_[core];
  sc_core::sc_time start = time;
  while (own.posted >= slots) {
    sc_core::wait(own.answered);
    start = std::max(start, clock.time_of(own.answer_cycle));
  }
  own.posted++;
  send(core, address, bytes, writes, clock.cycle_at(start));
  return start;
}

// A reply is handed over ahead of its cycle, and the core is woken at once. It thus stays ahead of the GPU's modules,
// and its next miss can leave on time.
void HostPort::take_reply(message &reply) {
  Core &own = cores_[reply.program];
  if (reply.tag || !own.awaits_read) own.answer_cycle = reply.cycle;
  own.awaits_read &= !reply.tag;
  own.posted -= !reply.tag;
  own.answered.notify(sc_core::SC_ZERO_TIME);
  free_messages_.push_back(&reply);
}

}  // namespace gpuvp
