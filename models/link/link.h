// The timing of the link between host and GPU, after PCIe: a channel each way, which sends packets one after another
// at a fixed rate, and a latency. Reads are split transactions and writes are posted. Times are picoseconds.
//
// Not modelled: flow-control credits, retries, and the interleaving of two DMAs' packets.
#pragma once

#include "models/common/counter.h"
#include "models/common/parameter.h"
#include "models/trace/trace.h"

// PCIe 3 x16 carries 15.75 GB/s each way. A packet has 24 bytes of header and framing, and causes about 8 more of
// acknowledgements and credits.
// clang-format off
#define LINK_PARAMETERS(X) \
  X(PICOSECONDS, latency_picoseconds, "gpu.link.latency", 400 * NANOSECONDS, \
    RANGE(10 * NANOSECONDS, 1000 * MICROSECONDS), \
    "One way across the link to the host") \
  X(BYTES_PER_SECOND, bytes_per_second, "gpu.link.bandwidth", UINT64_C(15750000000), \
    RANGE(1000000, UINT64_C(10000000000000)), \
    "Raw rate of the link, in each direction") \
  X(BYTES, payload_bytes, "gpu.link.payload_size", 128, POWERS_OF_TWO(16, 4 * KIB), "The most data in one packet") \
  X(BYTES, read_request_bytes, "gpu.link.read_request_size", 512, POWERS_OF_TWO(16, 4 * KIB), \
    "The most data that one packet asks for") \
  X(BYTES, overhead_bytes, "gpu.link.packet_overhead", 32, RANGE(0, KIB), "What a packet costs beside its data") \
  X(FLAG, accept_incomplete, "gpu.link.accept_incomplete", false, TRUE_OR_FALSE, \
    "Whether a DMA that the host's bus leaves as TLM_INCOMPLETE_RESPONSE counts as done") \
  X(FLAG, non_blocking, "gpu.link.non_blocking", false, TRUE_OR_FALSE, \
    "Whether DMAs use nb_transport, and so overlap at a target that waits") \
  X(FLAG, use_dmi, "gpu.link.use_dmi", false, TRUE_OR_FALSE, \
    "Whether DMAs go through a DMI pointer where the host's memory offers one")

#define LINK_COUNTERS(X) \
  X(dma_read_bytes, "gpu.link.dma_read_bytes", "bytes", BOTH_MODES, "Read from the host by the GPU") \
  X(dma_write_bytes, "gpu.link.dma_write_bytes", "bytes", BOTH_MODES, "Written to the host by the GPU") \
  X(host_reads, "gpu.link.host_reads", "accesses", BOTH_MODES, "Reads of the GPU's registers and aperture") \
  X(host_writes, "gpu.link.host_writes", "accesses", BOTH_MODES, "Writes to the GPU's registers and aperture")
// clang-format on
DECLARE_PARAMETERS(link, LINK_PARAMETERS);
DECLARE_COUNTERS(link, LINK_COUNTERS);

struct link_channel {
  uint64_t busy_until;
  trace_signal signal;
};

struct link {
  struct link_parameters parameters;
  struct link_channel to_host, to_gpu;
  struct link_counters counters;
  struct trace_scope trace;
  trace_signal host_address_signal;
};

void link_init(struct link *link, const struct link_parameters *parameters, const struct trace_scope *trace);

// The GPU starts a DMA. Returns when the last of it, a write's data or a read's request, reaches the host.
uint64_t link_start_dma(struct link *link, uint64_t time, uint32_t bytes, bool is_write);
// The host has the data of a DMA read. Returns when the last of it reaches the GPU.
uint64_t link_return_data(struct link *link, uint64_t time, uint32_t bytes);

// How long after its start an access by the host reaches the GPU, and how long it holds the host up.
struct link_delays {
  uint64_t arrival, release;
};
struct link_delays link_host_delays(const struct link *link, uint32_t bytes, bool is_write);
// The host makes such an access. Its packets slip in between those of any DMA, which ends that much later.
struct link_delays link_host_access(struct link *link, uint64_t time, uint64_t address, uint32_t bytes, bool is_write);
