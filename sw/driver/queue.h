// One of the GPU's command queues: its ring in host memory, and the fences by which the driver follows its progress.
//
// A fence is a position in the queue's stream of commands. Signal commands write their position to host memory and
// interrupt, so the driver learns of progress without reading a register.
#pragma once

#include "models/registers/gpu.h"
#include "sw/driver/driver.h"
#include "sw/driver/ioctl.h"

struct queue_memory;

struct command_queue {
  const struct gpuvp_services *services;
  uint32_t index;
  struct queue_memory *memory;
  uint64_t bus_address;
  uint64_t written;         // the end of the last command
  uint64_t signalled;       // the end of the last signal command
  uint64_t rung;            // what the doorbell last said
  bool stopped;             // by an error. Commands are then accepted and dropped
  enum gpuvp_status fault;  // the first error, which outlasts a restart
};

bool driver_queue_create(struct command_queue *queue, const struct gpuvp_services *services, uint32_t index);
// Ends whatever the queue is running.
void driver_queue_destroy(struct command_queue *queue);
// Before the first command that uses a virtual address.
void driver_queue_bind(struct command_queue *queue, uint64_t page_table_root, uint16_t address_space, uint16_t program);

// Sleeps until there is room for a command, and returns where to build it. Nothing may sleep before the commit.
void *driver_queue_reserve(struct command_queue *queue, uint32_t bytes);
void driver_queue_commit(struct command_queue *queue, uint32_t bytes);

void driver_queue_copy(struct command_queue *queue, enum gpu_space destination_space, uint64_t destination,
                       enum gpu_space source_space, uint64_t source, uint64_t bytes);
void driver_queue_fill(struct command_queue *queue, enum gpu_space space, uint64_t address, uint64_t bytes,
                       uint32_t pattern);
void driver_queue_invalidate(struct command_queue *queue, uint16_t address_space);
void driver_queue_timestamp(struct command_queue *queue, uint64_t bus_address);

// Tells the GPU of the commands that were committed.
void driver_queue_ring(struct command_queue *queue);

// A fence after all the commands so far.
uint64_t driver_queue_fence(struct command_queue *queue);
bool driver_queue_passed(const struct command_queue *queue, uint64_t fence);
// These return false if the queue stopped instead.
bool driver_queue_wait(struct command_queue *queue, uint64_t fence);
bool driver_queue_drain(struct command_queue *queue);

// For the interrupt handler, when the GPU has stopped the queue.
void driver_queue_note_error(struct command_queue *queue);
// Drops the commands that are left, so that a stopped queue takes new ones.
void driver_queue_restart(struct command_queue *queue);
