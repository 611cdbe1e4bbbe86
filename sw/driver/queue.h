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
  struct gpuvp_context *context;  // NULL for the driver's own
  uint32_t index;
  bool is_attached;  // to the GPU's queue of that index. An idle one can give it up, and its fences stay good
  uint64_t page_table_root;
  uint16_t address_space, program;
  struct queue_memory *memory;
  uint64_t bus_address;
  uint64_t origin;          // the position from which the GPU counts
  uint64_t written;         // the end of the last command
  uint64_t signalled;       // the end of the last signal command
  uint64_t rung;            // what the doorbell last said
  bool stopped;             // by an error. Commands are then accepted and dropped
  enum gpuvp_status fault;  // the first error, which outlasts a restart
};

bool driver_queue_create(struct command_queue *queue, const struct gpuvp_services *services, uint32_t index);
// Ends whatever the queue is running.
void driver_queue_destroy(struct command_queue *queue);
// The same, but its memory stays. It takes no more commands.
void driver_queue_halt(struct command_queue *queue);
// Gives up the GPU's queue, and returns true, if all its commands have finished.
bool driver_queue_detach(struct command_queue *queue);
void driver_queue_attach(struct command_queue *queue, uint32_t index);
// Before the first command that uses a virtual address.
void driver_queue_bind(struct command_queue *queue, uint64_t page_table_root, uint16_t address_space, uint16_t program);

// Sleeps until there is room for a command, and returns where to build it. Nothing may sleep before the commit.
void *driver_queue_reserve(struct command_queue *queue, uint32_t bytes);
void driver_queue_commit(struct command_queue *queue, uint32_t bytes);

void driver_queue_copy(struct command_queue *queue, enum gpu_space destination_space, uint64_t destination,
                       enum gpu_space source_space, uint64_t source, uint64_t bytes);
void driver_queue_fill(struct command_queue *queue, enum gpu_space space, uint64_t address, uint64_t bytes,
                       uint32_t pattern);
// The same for several rows of `bytes` each.
void driver_queue_copy_rows(struct command_queue *queue, enum gpu_space destination_space, uint64_t destination,
                            enum gpu_space source_space, uint64_t source, uint64_t bytes, struct gpu_rows rows);
void driver_queue_fill_rows(struct command_queue *queue, enum gpu_space space, uint64_t address, uint64_t bytes,
                            uint32_t pattern, struct gpu_rows rows);
void driver_queue_invalidate(struct command_queue *queue, uint16_t address_space);
void driver_queue_timestamp(struct command_queue *queue, uint64_t bus_address);
// Later commands wait until another queue has passed a fence.
void driver_queue_await(struct command_queue *queue, const struct command_queue *leader, uint64_t fence);
// Later commands wait until the driver releases that fence of this queue, or a later one.
void driver_queue_hold(struct command_queue *queue, uint64_t fence);
void driver_queue_release(struct command_queue *queue, uint64_t fence);

// Tells the GPU of the commands that were committed.
void driver_queue_ring(struct command_queue *queue);

// A fence after all the commands so far.
uint64_t driver_queue_fence(struct command_queue *queue);
bool driver_queue_passed(const struct command_queue *queue, uint64_t fence);
// False for as long as the latest command has no fence after it.
static inline bool driver_queue_is_idle(const struct command_queue *queue) {
  return driver_queue_passed(queue, queue->written);
}
// These return false if the queue stopped instead.
bool driver_queue_wait(struct command_queue *queue, uint64_t fence);
bool driver_queue_drain(struct command_queue *queue);

// For the interrupt handler, when the GPU has stopped the queue.
void driver_queue_note_error(struct command_queue *queue);
// Stops it for another queue's error, without waiting.
void driver_queue_abort(struct command_queue *queue, enum gpuvp_status fault);
// Drops the commands that are left, so that a stopped queue takes new ones.
void driver_queue_restart(struct command_queue *queue);
