#include "models/command_processor/registers.h"

#include <string.h>

// Those of a queue's registers that are plain fields.
static const struct queue_field {
  uint32_t offset, bytes;
  size_t field;
  enum register_access access;
} queue_fields[] = {
#define FIELD(offset, member, access) \
  {offset, sizeof((struct queue_registers){0}.member), offsetof(struct queue_registers, member), REGISTER_##access}
    FIELD(GPU_QUEUE_RING_ADDRESS, ring_address, WRITABLE),
    FIELD(GPU_QUEUE_RING_BYTES, ring_bytes, WRITABLE),
    FIELD(GPU_QUEUE_RING_SPACE, ring_space, WRITABLE),
    FIELD(GPU_QUEUE_PAGE_TABLE_ROOT, page_table_root, WRITABLE),
    FIELD(GPU_QUEUE_ADDRESS_SPACE, address_space, WRITABLE),
    FIELD(GPU_QUEUE_PROGRAM, program, WRITABLE),
    FIELD(GPU_QUEUE_DOORBELL, doorbell, WRITABLE),
    FIELD(GPU_QUEUE_COMPLETED, completed, READ_ONLY),
    FIELD(GPU_QUEUE_ERROR, error, READ_ONLY),
    FIELD(GPU_QUEUE_ERROR_PC, fault.pc, READ_ONLY),
    FIELD(GPU_QUEUE_ERROR_ADDRESS, fault.address, READ_ONLY),
    FIELD(GPU_QUEUE_ERROR_BLOCK, fault.block_index, READ_ONLY),
    FIELD(GPU_QUEUE_ERROR_THREAD, fault.thread_index, READ_ONLY),
};

static const struct queue_field *field_at(uint64_t offset) {
  for (size_t row = 0; row < sizeof queue_fields / sizeof *queue_fields; row++) {
    if (offset - queue_fields[row].offset < queue_fields[row].bytes) return &queue_fields[row];
  }
  return NULL;
}

static void *field_word(struct command_queue *queue, uint64_t offset) {
  const struct queue_field *field = field_at(offset);
  return (char *)&queue->registers + field->field + (offset - field->offset);
}

static struct command_queue *queue_at(const struct command_processor *processor, uint64_t offset) {
  uint64_t index = (offset - GPU_QUEUE(0)) / GPU_QUEUE_STRIDE;
  return index < processor->setup.parameters.queues ? &processor->queues[index] : NULL;
}

static uint64_t program_at(uint64_t offset) { return (offset - GPU_PROGRAM_SMS(0)) / sizeof(uint32_t); }

enum register_access gpu_register_access(const struct command_processor *processor, uint64_t offset) {
  if (offset % sizeof(uint32_t)) return REGISTER_ABSENT;
  if (fault_buffer_has_register(offset))
    return fault_buffer_is_writable(offset) ? REGISTER_WRITABLE : REGISTER_READ_ONLY;
  if (program_at(offset) < GPU_MAX_PROGRAMS) return REGISTER_WRITABLE;
  if (queue_at(processor, offset)) {
    offset %= GPU_QUEUE_STRIDE;
    if (offset == GPU_QUEUE_STATE) return REGISTER_READ_ONLY;
    if (offset == GPU_QUEUE_RESET) return REGISTER_WRITABLE;
    return field_at(offset) ? field_at(offset)->access : REGISTER_ABSENT;
  }
  switch (offset) {
  case GPU_TIME_NS:
  case GPU_TIME_NS + 4:
  case GPU_INTERRUPT_STATUS:
  case GPU_STOPPED_QUEUES: return REGISTER_READ_ONLY;
  case GPU_INTERRUPT_ENABLE:
  case GPU_INTERRUPT_ACKNOWLEDGE: return REGISTER_WRITABLE;
  default: return offset < sizeof processor->setup.shape ? REGISTER_READ_ONLY : REGISTER_ABSENT;
  }
}

static uint32_t read_queue(struct command_queue *queue, uint64_t offset) {
  const struct queue_registers *registers = &queue->registers;
  uint32_t value = 0;
  if (offset == GPU_QUEUE_STATE) {
    if (registers->error) return GPU_QUEUE_STOPPED;
    return queue->running || registers->doorbell != registers->completed ? GPU_QUEUE_BUSY : GPU_QUEUE_IDLE;
  }
  if (offset != GPU_QUEUE_RESET) memcpy(&value, field_word(queue, offset), sizeof value);
  return value;
}

static uint32_t stopped_queues(const struct command_processor *processor) {
  uint32_t mask = 0;
  for (uint32_t index = 0; index < processor->setup.parameters.queues; index++) {
    if (processor->queues[index].registers.error) mask |= 1u << index;
  }
  return mask;
}

uint32_t gpu_register_read(const struct command_processor *processor, uint64_t offset, uint64_t cycle) {
  struct command_queue *queue = queue_at(processor, offset);
  if (queue) return read_queue(queue, offset % GPU_QUEUE_STRIDE);
  if (fault_buffer_has_register(offset)) return fault_buffer_read(&processor->faults, offset);
  if (program_at(offset) < GPU_MAX_PROGRAMS) return processor->program_sms[program_at(offset)];
  switch (offset) {
  case GPU_TIME_NS: return (uint32_t)command_processor_time_ns(processor, cycle);
  case GPU_TIME_NS + 4: return (uint32_t)(command_processor_time_ns(processor, cycle) >> 32);
  case GPU_INTERRUPT_STATUS: return processor->interrupt.status;
  case GPU_INTERRUPT_ENABLE: return processor->interrupt.enable;
  case GPU_INTERRUPT_ACKNOWLEDGE: return 0;
  case GPU_STOPPED_QUEUES: return stopped_queues(processor);
  default: return processor->setup.shape[offset / sizeof(uint32_t)];
  }
}

static void write_queue(struct command_processor *processor, struct command_queue *queue, uint64_t offset,
                        uint32_t value, uint64_t cycle) {
  if (offset == GPU_QUEUE_DOORBELL) {
    command_processor_ring_doorbell(processor, queue, value, cycle);
  } else if (offset == GPU_QUEUE_RESET) {
    if (value & 1) command_processor_reset_queue(processor, queue, cycle);
  } else {
    if (offset == GPU_QUEUE_ADDRESS_SPACE || offset == GPU_QUEUE_PROGRAM) value &= UINT16_MAX;
    memcpy(field_word(queue, offset), &value, sizeof value);
  }
}

void gpu_register_write(struct command_processor *processor, uint64_t offset, uint32_t value, uint64_t cycle) {
  struct command_queue *queue = queue_at(processor, offset);
  if (queue) {
    write_queue(processor, queue, offset % GPU_QUEUE_STRIDE, value, cycle);
    return;
  }
  if (fault_buffer_has_register(offset)) {
    fault_buffer_write(processor, offset, value, cycle);
    return;
  }
  if (program_at(offset) < GPU_MAX_PROGRAMS) {
    processor->program_sms[program_at(offset)] = value;
    return;
  }
  if (offset == GPU_INTERRUPT_ENABLE) {
    processor->interrupt.enable = value;
  } else {
    processor->interrupt.status &= ~value;
    processor->interrupt.high_from = NEVER;
  }
  command_processor_update_line(processor, cycle);
}
