// What the driver knows of the GPU, and of each context. The services' lock guards all of it.
#pragma once

#include "sw/driver/frames.h"
#include "sw/driver/large_frames.h"
#include "sw/driver/queue_pool.h"
#include "sw/driver/streams.h"

struct managed_space;
struct page_policy;
struct page_table;
struct paging;

struct gpuvp_driver {
  struct gpuvp_services services;
  struct driver_options options;
  struct driver_counters *counters;  // of what is no one program's doing
  struct driver_counters unread_counters;
  const struct page_policy *pages;
  struct gpuvp_device_request device;
  struct frame_pool frames;
  struct frame_books books;
  uint32_t memory_tickets, memory_turn;  // of the memory lock
  uint32_t queue_count;
  struct command_queue *queues[GPU_MAX_QUEUES];  // NULL where free
  struct command_queue own_queue;
  uint64_t contexts_opened;
  struct paging *paging;  // NULL until managed memory is first used
};

struct gpuvp_context {
  struct gpuvp_driver *driver;
  void *process;
  struct driver_counters *counters;
  // A request may sleep halfway through, so the process's threads take turns.
  bool busy;
  uint32_t threads_waiting;

  struct command_queue queue;  // the default stream's. Its fault is the whole context's
  struct stream_set streams;
  uint16_t address_space;
  uint16_t program;
  uint32_t share, sms;
  struct page_table *root;
  struct frame_owner frames;
  uint64_t taken_bytes;  // of GPU memory, by its pages

  struct range_set free_addresses;  // of the heap
  struct range_set allocations;     // in the heap and the image, to the byte
  struct range_set registered;      // host memory
  struct managed_space *managed;    // NULL until it first uses managed memory
  uint64_t stack_pool_bytes;        // mapped from GPUVP_STACK_POOL_START
  // Of the allocations and the stack pool: their sizes, and those of their pages.
  uint64_t allocated_bytes, backed_bytes;
};

// NULL if no context has that number.
struct gpuvp_context *driver_context_of_space(const struct gpuvp_driver *driver, uint16_t address_space);
void driver_enable_interrupts(const struct gpuvp_driver *driver, bool for_faults);

// A request that runs alone may give up its turn while it sleeps, if it holds on to nothing of the context's.
void driver_take_turn(struct gpuvp_context *context);
void driver_end_turn(struct gpuvp_context *context);

static inline void driver_trace(const struct gpuvp_driver *driver, enum driver_signal signal, uint64_t value) {
  if (driver->services.trace) driver->services.trace(driver->services.system, signal, value);
}
