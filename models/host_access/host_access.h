// The ordering point of the lines that kernels reach in host memory. An access is performed on bytes fetched by DMA,
// and what it changed goes back by DMA. Each line has one access at a time, in order of arrival.
//
// Not modelled: PCIe's atomics. An atomic here is atomic among the GPU's threads, but not against the host's.
#pragma once

#include "models/common/counter.h"
#include "models/common/pool.h"
#include "models/hub/requests.h"
#include "models/trace/trace.h"

#define HOST_ACCESS_PARAMETERS(X)                                           \
  X(COUNT, lines, "gpu.host_access.outstanding_lines", 128, RANGE(1, 1024), \
    "Lines of host memory that kernels can have under way")
DECLARE_PARAMETERS(host_access, HOST_ACCESS_PARAMETERS);

#define HOST_ACCESS_COUNTERS(X)                                   \
  X(requests, "gpu.host_access.requests", "requests", BOTH_MODES, \
    "Accesses by kernels to host memory, each for the lanes of a warp in one line")
DECLARE_COUNTERS(host_access, HOST_ACCESS_COUNTERS);

struct host_access_setup {
  struct host_access_parameters parameters;
  struct message_port ring, link;
  struct trace_scope trace;
};

struct host_access {
  struct host_access_setup setup;
  struct message_queue inbox;
  struct message_queue waiting;  // for a line to come free
  struct host_line *lines;       // under way
  uint32_t line_count;
  struct pool line_pool, transfer_pool;
  struct host_access_counters counters;
  trace_signal signal;
};

void host_access_init(struct host_access *unit, const struct host_access_setup *setup);
void host_access_destroy(struct host_access *unit);

// Takes a MESSAGE_PERFORM, or an answer from the link.
void host_access_receive(struct host_access *unit, struct message *message);
// Works from `start` up to but excluding `limit`. Returns the next cycle with work, or NEVER.
uint64_t host_access_run(struct host_access *unit, uint64_t start, uint64_t limit);
