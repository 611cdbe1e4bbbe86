#include "models/link/link.h"

#include "models/common/arithmetic.h"
#include "models/common/cycles.h"

DEFINE_PARAMETER_TABLE(link, LINK_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(link, LINK_COUNTERS);

void link_init(struct link *link, const struct link_parameters *parameters, const struct trace_scope *trace) {
  *link = (struct link){.parameters = *parameters, .trace = *trace};
  link->trace.hertz = PICOSECONDS_PER_SECOND;
  link->to_host.signal = trace_declare(trace, 32, NULL, "to_host_bytes");
  link->to_gpu.signal = trace_declare(trace, 32, NULL, "to_gpu_bytes");
  link->host_address_signal = trace_declare(trace, 40, NULL, "host_access_address");
}

static uint64_t overhead(const struct link *link, uint32_t bytes, uint64_t bytes_per_packet) {
  return divide_rounding_up(bytes, bytes_per_packet) * link->parameters.overhead_bytes;
}

static uint64_t data_packets(const struct link *link, uint32_t bytes) {
  return bytes + overhead(link, bytes, link->parameters.payload_bytes);
}

static uint64_t first_packets(const struct link *link, uint32_t bytes, bool is_write) {
  return is_write ? data_packets(link, bytes) : overhead(link, bytes, link->parameters.read_request_bytes);
}

static uint64_t sending_time(const struct link *link, uint64_t wire_bytes) {
  return cycles_to_picoseconds(wire_bytes, link->parameters.bytes_per_second);
}

static uint64_t cross(struct link *link, struct link_channel *channel, uint64_t time, uint64_t wire_bytes) {
  uint64_t start = later(time, channel->busy_until);
  channel->busy_until = start + sending_time(link, wire_bytes);
  trace_change(&link->trace, channel->signal, start, wire_bytes);
  trace_change(&link->trace, channel->signal, channel->busy_until, 0);
  return channel->busy_until + link->parameters.latency_picoseconds;
}

uint64_t link_start_dma(struct link *link, uint64_t time, uint32_t bytes, bool is_write) {
  *(is_write ? &link->counters.dma_write_bytes : &link->counters.dma_read_bytes) += bytes;
  return cross(link, &link->to_host, time, first_packets(link, bytes, is_write));
}

uint64_t link_return_data(struct link *link, uint64_t time, uint32_t bytes) {
  return cross(link, &link->to_gpu, time, data_packets(link, bytes));
}

struct link_delays link_host_delays(const struct link *link, uint32_t bytes, bool is_write) {
  uint64_t latency = link->parameters.latency_picoseconds;
  uint64_t sent = sending_time(link, first_packets(link, bytes, is_write));
  uint64_t answered = sent + latency + sending_time(link, data_packets(link, bytes)) + latency;
  return (struct link_delays){.arrival = sent + latency, .release = is_write ? sent : answered};
}

// A host that runs ahead must not book an idle channel, or a DMA that starts before the access would wait for it.
static void slip_in(struct link *link, struct link_channel *channel, uint64_t time, uint64_t wire_bytes) {
  if (channel->busy_until > time) channel->busy_until += sending_time(link, wire_bytes);
}

struct link_delays link_host_access(struct link *link, uint64_t time, uint64_t address, uint32_t bytes, bool is_write) {
  struct link_delays delays = link_host_delays(link, bytes, is_write);
  ++*(is_write ? &link->counters.host_writes : &link->counters.host_reads);
  trace_change(&link->trace, link->host_address_signal, time, address);
  slip_in(link, &link->to_gpu, time, first_packets(link, bytes, is_write));
  if (!is_write) slip_in(link, &link->to_host, time + delays.arrival, data_packets(link, bytes));
  return delays;
}
