// The driver of an NVMe controller: bring-up, one pair of I/O queues, and shutdown. The caller holds the lock.
#pragma once

#include "models/registers/nvme.h"
#include "sw/driver/driver.h"

#define NVME_QUEUE_ENTRIES 64
#define NVME_REQUEST_MAX_BLOCKS 16

struct nvme_request {
  // Called by driver_nvme_complete, so it must not sleep. It may submit.
  void (*done)(struct nvme_request *request, enum nvme_status status);
  enum nvme_io_command opcode;
  uint32_t namespace_id;
  uint64_t block;
  uint32_t blocks;
  uint64_t bus_address;  // of whole pages that lie side by side
};

struct nvme_queue_pair {
  struct nvme_submission *submissions;
  volatile struct nvme_completion *completions;
  uint32_t tail, head;
  bool wrapped;  // an odd number of times
};

struct nvme_memory;

struct nvme_driver {
  const struct gpuvp_services *services;
  struct nvme_memory *memory;
  uint64_t bus_address;
  uint64_t timeout_ns;
  uint32_t max_blocks;  // of one request
  struct nvme_queue_pair admin, io;
  struct nvme_request *requests[NVME_QUEUE_ENTRIES];  // by command
  uint8_t free_commands[NVME_QUEUE_ENTRIES];
  uint32_t free_count;
  uint32_t rung;  // what the doorbell last said
};

// Both sleep. Starting fails if there is no controller that answers, or no memory. No request may outlast the driver.
bool driver_nvme_start(struct nvme_driver *nvme, const struct gpuvp_services *services);
void driver_nvme_stop(struct nvme_driver *nvme);

static inline bool driver_nvme_has_room(const struct nvme_driver *nvme) { return nvme->free_count; }
// The request must last until it is done. The controller learns of it at the next ring.
void driver_nvme_submit(struct nvme_driver *nvme, struct nvme_request *request);
void driver_nvme_ring(struct nvme_driver *nvme);
// Ends the requests that the controller has completed, which lowers its interrupt.
void driver_nvme_complete(struct nvme_driver *nvme);
