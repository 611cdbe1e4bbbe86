#include "sw/driver/queue.h"

#include "sw/driver/range_set.h"

#define RING_BYTES 0x10000u
// A signal at least this often means that whoever finds the ring full has an interrupt to wait for.
#define SIGNAL_INTERVAL_BYTES (RING_BYTES / 4)
// Room for a signal after each command, and for the signal that the GPU has written but not yet retired.
#define RING_SPARE_BYTES (2 * sizeof(struct gpu_signal_command))
// The GPU does not interrupt when a reset has taken effect.
#define RESET_NAP_NS 10000

struct queue_memory {
  // A command is built in one piece, and what sticks out past the ring's end is then moved to its start.
  _Alignas(GPU_COMMAND_ALIGNMENT) uint8_t ring[RING_BYTES + GPU_MAX_COMMAND_BYTES];
  volatile uint64_t passed;
  volatile uint64_t released;  // one more than the latest fence that was
};

#define MEMORY_BYTES round_up(sizeof(struct queue_memory), GPUVP_HOST_PAGE_BYTES)

static uint32_t read_register(const struct command_queue *queue, uint32_t offset) {
  return queue->services->read_register(queue->services->system, GPU_QUEUE(queue->index) + offset);
}

static void write_register(const struct command_queue *queue, uint32_t offset, uint32_t value) {
  queue->services->write_register(queue->services->system, GPU_QUEUE(queue->index) + offset, value);
}

static void write_register_pair(const struct command_queue *queue, uint32_t offset, uint64_t value) {
  write_register(queue, offset, (uint32_t)value);
  write_register(queue, offset + 4, (uint32_t)(value >> 32));
}

// The GPU's queue is new or has been reset, so it counts from 0. Fences that were handed out stay in the past.
static void start_counting(struct command_queue *queue) {
  queue->origin = round_up(queue->written, RING_BYTES);
  queue->written = queue->signalled = queue->rung = queue->memory->passed = queue->origin;
}

void driver_queue_attach(struct command_queue *queue, uint32_t index) {
  queue->index = index;
  queue->is_attached = true;
  start_counting(queue);
  write_register_pair(queue, GPU_QUEUE_RING_ADDRESS, queue->bus_address);
  write_register(queue, GPU_QUEUE_RING_BYTES, RING_BYTES);
}

bool driver_queue_detach(struct command_queue *queue) {
  if (queue->stopped || !driver_queue_is_idle(queue)) return false;
  if (read_register(queue, GPU_QUEUE_STATE) != GPU_QUEUE_IDLE) return false;  // its last signal has yet to interrupt
  write_register(queue, GPU_QUEUE_RESET, 1);
  queue->is_attached = false;
  return true;
}

bool driver_queue_create(struct command_queue *queue, const struct gpuvp_services *services, uint32_t index) {
  *queue = (struct command_queue){.services = services};
  queue->memory = services->allocate_dma(services->system, MEMORY_BYTES, &queue->bus_address);
  if (queue->memory) driver_queue_attach(queue, index);
  return queue->memory;
}

static void reset(const struct command_queue *queue) {
  const struct gpuvp_services *services = queue->services;
  write_register(queue, GPU_QUEUE_RESET, 1);
  while (read_register(queue, GPU_QUEUE_STATE) != GPU_QUEUE_IDLE) {
    services->wait(services->system, services->time_ns(services->system) + RESET_NAP_NS);
  }
}

void driver_queue_halt(struct command_queue *queue) {
  queue->stopped = true;
  if (queue->is_attached) reset(queue);
}

void driver_queue_destroy(struct command_queue *queue) {
  driver_queue_halt(queue);
  queue->services->release_dma(queue->services->system, queue->memory, MEMORY_BYTES);
}

void driver_queue_bind(struct command_queue *queue, uint64_t page_table_root, uint16_t address_space,
                       uint16_t program) {
  queue->page_table_root = page_table_root;
  queue->address_space = address_space;
  queue->program = program;
  write_register_pair(queue, GPU_QUEUE_PAGE_TABLE_ROOT, page_table_root);
  write_register(queue, GPU_QUEUE_ADDRESS_SPACE, address_space);
  write_register(queue, GPU_QUEUE_PROGRAM, program);
}

void driver_queue_ring(struct command_queue *queue) {
  if (queue->rung == queue->written || queue->stopped) return;
  queue->rung = queue->written;
  write_register(queue, GPU_QUEUE_DOORBELL, (uint32_t)(queue->written - queue->origin));
}

static void sleep_until_interrupt(struct command_queue *queue) {
  driver_queue_ring(queue);
  queue->services->wait(queue->services->system, GPUVP_NO_DEADLINE);
}

static void *next_command(const struct command_queue *queue) {
  return &queue->memory->ring[queue->written % RING_BYTES];
}

static void advance(struct command_queue *queue, uint32_t bytes) {
  uint8_t *ring = queue->memory->ring;
  size_t end = queue->written % RING_BYTES + bytes;
  if (end > RING_BYTES) __builtin_memcpy(ring, ring + RING_BYTES, end - RING_BYTES);
  queue->written += bytes;
}

static void append_signal(struct command_queue *queue) {
  struct gpu_signal_command *command = next_command(queue);
  queue->signalled = queue->written + sizeof *command;
  *command = (struct gpu_signal_command){.header = {GPU_COMMAND_SIGNAL, sizeof *command},
                                         .host_address = queue->bus_address + offsetof(struct queue_memory, passed),
                                         .value = queue->signalled,
                                         .flags = GPU_SIGNAL_WRITE | GPU_SIGNAL_INTERRUPT};
  advance(queue, sizeof *command);
}

void *driver_queue_reserve(struct command_queue *queue, uint32_t bytes) {
  while (!queue->stopped && queue->written + bytes + RING_SPARE_BYTES - queue->memory->passed > RING_BYTES) {
    sleep_until_interrupt(queue);
  }
  return next_command(queue);
}

void driver_queue_commit(struct command_queue *queue, uint32_t bytes) {
  advance(queue, bytes);
  if (queue->written - queue->signalled >= SIGNAL_INTERVAL_BYTES) append_signal(queue);
}

// For a copy or a fill, which was reserved with room for rows.
static void commit_with_rows(struct command_queue *queue, struct gpu_command_header *header, struct gpu_rows rows) {
  if (rows.count > 1) {
    *(struct gpu_rows *)((uint8_t *)header + header->bytes) = rows;
    header->bytes += sizeof rows;
  }
  driver_queue_commit(queue, header->bytes);
}

void driver_queue_copy_rows(struct command_queue *queue, enum gpu_space destination_space, uint64_t destination,
                            enum gpu_space source_space, uint64_t source, uint64_t bytes, struct gpu_rows rows) {
  struct gpu_copy_command *command = driver_queue_reserve(queue, sizeof *command + sizeof rows);
  *command = (struct gpu_copy_command){.header = {GPU_COMMAND_COPY, sizeof *command},
                                       .source = source,
                                       .destination = destination,
                                       .bytes = bytes,
                                       .source_space = source_space,
                                       .destination_space = destination_space};
  commit_with_rows(queue, &command->header, rows);
}

void driver_queue_fill_rows(struct command_queue *queue, enum gpu_space space, uint64_t address, uint64_t bytes,
                            uint32_t pattern, struct gpu_rows rows) {
  struct gpu_fill_command *command = driver_queue_reserve(queue, sizeof *command + sizeof rows);
  *command = (struct gpu_fill_command){.header = {GPU_COMMAND_FILL, sizeof *command},
                                       .destination = address,
                                       .bytes = bytes,
                                       .destination_space = space,
                                       .pattern = pattern};
  commit_with_rows(queue, &command->header, rows);
}

void driver_queue_copy(struct command_queue *queue, enum gpu_space destination_space, uint64_t destination,
                       enum gpu_space source_space, uint64_t source, uint64_t bytes) {
  driver_queue_copy_rows(queue, destination_space, destination, source_space, source, bytes, (struct gpu_rows){0});
}

void driver_queue_fill(struct command_queue *queue, enum gpu_space space, uint64_t address, uint64_t bytes,
                       uint32_t pattern) {
  driver_queue_fill_rows(queue, space, address, bytes, pattern, (struct gpu_rows){0});
}

void driver_queue_invalidate(struct command_queue *queue, uint16_t address_space) {
  struct gpu_invalidate_command *command = driver_queue_reserve(queue, sizeof *command);
  *command = (struct gpu_invalidate_command){.header = {GPU_COMMAND_INVALIDATE, sizeof *command},
                                             .address_space = address_space};
  driver_queue_commit(queue, sizeof *command);
}

void driver_queue_timestamp(struct command_queue *queue, uint64_t bus_address) {
  struct gpu_timestamp_command *command = driver_queue_reserve(queue, sizeof *command);
  *command =
      (struct gpu_timestamp_command){.header = {GPU_COMMAND_TIMESTAMP, sizeof *command}, .host_address = bus_address};
  driver_queue_commit(queue, sizeof *command);
}

static void append_wait(struct command_queue *queue, uint64_t bus_address, uint64_t value) {
  struct gpu_wait_command *command = driver_queue_reserve(queue, sizeof *command);
  *command = (struct gpu_wait_command){{GPU_COMMAND_WAIT, sizeof *command}, bus_address, value};
  driver_queue_commit(queue, sizeof *command);
}

void driver_queue_await(struct command_queue *queue, const struct command_queue *leader, uint64_t fence) {
  append_wait(queue, leader->bus_address + offsetof(struct queue_memory, passed), fence);
}

void driver_queue_hold(struct command_queue *queue, uint64_t fence) {
  append_wait(queue, queue->bus_address + offsetof(struct queue_memory, released), fence + 1);
}

// The doorbell makes the GPU look again.
void driver_queue_release(struct command_queue *queue, uint64_t fence) {
  queue->memory->released = larger(queue->memory->released, fence + 1);
  if (!queue->is_attached || queue->stopped) return;
  write_register(queue, GPU_QUEUE_DOORBELL, (uint32_t)(queue->rung - queue->origin));
}

// Every reservation left room for this signal, so it never sleeps.
uint64_t driver_queue_fence(struct command_queue *queue) {
  if (queue->signalled != queue->written) append_signal(queue);
  return queue->signalled;
}

bool driver_queue_passed(const struct command_queue *queue, uint64_t fence) { return queue->memory->passed >= fence; }

bool driver_queue_wait(struct command_queue *queue, uint64_t fence) {
  while (!queue->stopped && !driver_queue_passed(queue, fence)) sleep_until_interrupt(queue);
  return !queue->stopped;
}

bool driver_queue_drain(struct command_queue *queue) { return driver_queue_wait(queue, driver_queue_fence(queue)); }

static enum gpuvp_status fault_of(uint32_t error) {
  switch (error) {
  case GPU_ERROR_COPY_ADDRESS:
  case GPU_ERROR_ILLEGAL_ADDRESS: return GPUVP_FAULT_ILLEGAL_ADDRESS;
  case GPU_ERROR_MISALIGNED_ADDRESS: return GPUVP_FAULT_MISALIGNED_ADDRESS;
  case GPU_ERROR_ILLEGAL_INSTRUCTION: return GPUVP_FAULT_ILLEGAL_INSTRUCTION;
  case GPU_ERROR_ILLEGAL_PC: return GPUVP_FAULT_ILLEGAL_PC;
  case GPU_ERROR_STACK_OVERFLOW: return GPUVP_FAULT_STACK_OVERFLOW;
  case GPU_ERROR_TRAP: return GPUVP_FAULT_TRAP;
  default: return GPUVP_FAULT_DEVICE;
  }
}

void driver_queue_abort(struct command_queue *queue, enum gpuvp_status fault) {
  if (queue->is_attached && !queue->stopped) write_register(queue, GPU_QUEUE_RESET, 1);
  queue->stopped = true;
  if (!queue->fault) queue->fault = fault;
}

void driver_queue_note_error(struct command_queue *queue) {
  queue->stopped = true;
  if (!queue->fault) queue->fault = fault_of(read_register(queue, GPU_QUEUE_ERROR));
}

void driver_queue_restart(struct command_queue *queue) {
  reset(queue);
  start_counting(queue);
  queue->stopped = false;
}
