#include "models/command_processor/fetch.h"

#include <inttypes.h>
#include <string.h>

#include "models/common/arithmetic.h"

enum { LEAST_RING_BYTES = 64, MOST_RING_BYTES = 1 << 30, MOST_READ_BYTES = 4096 };

#define REQUIRE(condition, ...) \
  ((condition) || outcome_fail(&queue->fetch.failure, GPU_ERROR_BAD_QUEUE, registers->ring_address, __VA_ARGS__))

static bool check_ring(const struct sparse_memory *memory, struct command_queue *queue) {
  const struct queue_registers *registers = &queue->registers;
  uint64_t address = registers->ring_address;
  uint32_t bytes = registers->ring_bytes, waiting = queue->fetch.announced - registers->completed;
  return REQUIRE(bytes >= LEAST_RING_BYTES && bytes <= MOST_RING_BYTES && !(bytes & (bytes - 1)),
                 "the ring's size, %u, must be a power of two from 64 bytes to 1 GiB", bytes) &&
         REQUIRE(address % GPU_COMMAND_ALIGNMENT == 0 && address <= UINT64_MAX - bytes,
                 "the ring cannot start at 0x%" PRIx64, address) &&
         REQUIRE(registers->ring_space == GPU_SPACE_HOST || registers->ring_space == GPU_SPACE_PHYSICAL,
                 "the ring cannot lie in space %u", registers->ring_space) &&
         REQUIRE(registers->ring_space == GPU_SPACE_HOST || sparse_memory_holds(memory, address, bytes),
                 "the ring at 0x%" PRIx64 " lies beyond the GPU's memory", address) &&
         REQUIRE(waiting <= bytes && waiting >= queue->fetch.fetched - registers->completed,
                 "the doorbell, %u, has gone back, or further ahead than the ring holds", queue->fetch.announced);
}

void fetch_more(struct command_processor *processor, struct command_queue *queue, uint64_t cycle) {
  const struct queue_registers *registers = &queue->registers;
  struct queue_fetch *fetch = &queue->fetch;
  if (fetch->under_way || fetch->fetched == fetch->announced || fetch->failure.error) return;
  if (!check_ring(processor->setup.memory, queue)) return;

  uint32_t in_ring = fetch->fetched % registers->ring_bytes, in_buffer = fetch->fetched % PREFETCH_BYTES;
  uint32_t room = PREFETCH_BYTES - (fetch->fetched - registers->completed);
  uint64_t bytes = lesser(lesser(fetch->announced - fetch->fetched, MOST_READ_BYTES),
                          lesser(registers->ring_bytes - in_ring, PREFETCH_BYTES - in_buffer));
  if (bytes > room) return;

  fetch->under_way = true;
  fetch->request = dma_request(registers->ring_address + in_ring, fetch->bytes + in_buffer, (uint32_t)bytes, false);
  fetch->request.message.tag = queue->index;
  if (registers->ring_space == GPU_SPACE_HOST) {
    message_send(&processor->setup.link, &fetch->request.message, cycle);
  } else {
    memcpy(fetch->request.data, processor->setup.memory->bytes + fetch->request.message.address, bytes);
    fetch->request.message.cycle = cycle + processor->setup.parameters.decode_cycles;
    message_queue_push(&processor->inbox, &fetch->request.message);
  }
}

void fetch_take_answer(struct command_queue *queue) {
  struct queue_fetch *fetch = &queue->fetch;
  uint64_t address = fetch->request.message.address;
  fetch->under_way = false;
  if (fetch->is_stale) {
    fetch->is_stale = false;
  } else if (fetch->request.message.failed) {
    outcome_fail(&fetch->failure, GPU_ERROR_HOST_BUS, address,
                 "the host's bus refused a read of the ring at 0x%" PRIx64, address);
  } else {
    fetch->fetched += fetch->request.bytes;
  }
}

// Whether the command's first bytes have been fetched, in which case they are copied to its place.
static bool take(struct command_queue *queue, uint32_t bytes) {
  const struct queue_fetch *fetch = &queue->fetch;
  uint32_t completed = queue->registers.completed;
  if (fetch->fetched - completed < bytes) {
    if (fetch->failure.error) queue->outcome = fetch->failure;
    if (fetch->fetched == fetch->announced && fetch->fetched != completed) {
      outcome_fail(&queue->outcome, GPU_ERROR_BAD_COMMAND, 0, "the doorbell, %u, points into the middle of a command",
                   fetch->announced);
    }
    return false;
  }
  uint32_t start = completed % PREFETCH_BYTES;
  size_t before_wrap = lesser(bytes, PREFETCH_BYTES - start);
  memcpy(queue->command.bytes, fetch->bytes + start, before_wrap);
  memcpy(queue->command.bytes + before_wrap, fetch->bytes, bytes - before_wrap);
  return true;
}

bool fetch_next_command(struct command_queue *queue) {
  return take(queue, sizeof queue->command.header) && command_check_header(&queue->command.header, &queue->outcome) &&
         take(queue, queue->command.header.bytes) && command_check_fields(&queue->command, &queue->outcome);
}
