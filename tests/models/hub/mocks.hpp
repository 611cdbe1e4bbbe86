// What the tests of the front end's models put around them.
#pragma once

#include <deque>

extern "C" {
#include "models/common/parameter.h"
#include "models/common/sparse_memory.h"
#include "models/hub/requests.h"
}

namespace gpuvp::test {

template <class Parameters>
Parameters defaults(const parameter_table &table) {
  Parameters parameters{};
  parameter_store_defaults(&table, &parameters);
  return parameters;
}

// Keeps what a model sends through a port.
struct Outbox : std::deque<message *> {
  message_port port() {
    return {[](void *self, message *sent) { static_cast<Outbox *>(self)->push_back(sent); }, this};
  }
  message *take() {
    message *first = at(0);
    pop_front();
    return first;
  }
};

// Makes a request its own answer, as message_reply does.
inline message *answered(message *request, uint64_t cycle) {
  std::swap(request->source, request->destination);
  request->is_reply = true;
  request->cycle = cycle;
  return request;
}

// Performs a DMA on the host's memory, which starts at address 0, and refuses one that runs past its end.
inline message *perform_dma(message *request, std::vector<uint8_t> &host, uint64_t latency_cycles) {
  const dma &transfer = *reinterpret_cast<dma *>(request);
  request->failed = request->address + transfer.bytes > host.size();
  if (!request->failed && transfer.is_write) std::copy_n(transfer.data, transfer.bytes, &host[request->address]);
  if (!request->failed && !transfer.is_write) std::copy_n(&host[request->address], transfer.bytes, transfer.data);
  return answered(request, request->cycle + latency_cycles);
}

}  // namespace gpuvp::test
