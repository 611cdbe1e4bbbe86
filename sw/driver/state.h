// What the driver knows of the GPU, and of each context. The services' lock guards all of it.
#pragma once

#include "sw/driver/frames.h"
#include "sw/driver/queue.h"

struct page_policy;
struct page_table;

struct gpuvp_driver {
  struct gpuvp_services services;
  struct driver_options options;
  struct driver_counters *counters;  // of what is no one program's doing
  struct driver_counters unread_counters;
  const struct page_policy *pages;
  struct gpuvp_device_request device;
  struct frame_pool frames;
  uint32_t queue_count;
  struct command_queue *queues[GPU_MAX_QUEUES];  // NULL where free
  uint64_t contexts_opened;
};

struct gpuvp_context {
  struct gpuvp_driver *driver;
  void *process;
  struct driver_counters *counters;
  // A request may sleep halfway through, so the process's threads take turns.
  bool busy;
  uint32_t threads_waiting;

  struct command_queue queue;
  uint16_t address_space;
  struct page_table *root;

  struct range_set free_addresses;  // of the heap
  struct range_set allocations;     // in the heap and the image, to the byte
  struct range_set registered;      // host memory
  uint64_t stack_pool_bytes;        // mapped from GPUVP_STACK_POOL_START
};

// The queue that a request names, or NULL.
static inline struct command_queue *driver_context_queue(struct gpuvp_context *context, uint32_t number) {
  return number == 0 ? &context->queue : NULL;
}

static inline void driver_trace(const struct gpuvp_driver *driver, enum driver_signal signal, uint64_t value) {
  if (driver->services.trace) driver->services.trace(driver->services.system, signal, value);
}
