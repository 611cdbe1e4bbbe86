#include "models/command_processor/fault_buffer.h"

#include <stdlib.h>
#include <string.h>

#include "models/command_processor/command_processor.h"
#include "models/common/allocate.h"
#include "models/common/arithmetic.h"
#include "models/registers/page_table.h"

DEFINE_COUNTER_TABLE(fault_buffer, FAULT_BUFFER_COUNTERS);

#define RECORD_BYTES ((uint32_t)sizeof(struct gpu_fault_record))
#define RECORDS_PER_WRITE (4096u / RECORD_BYTES)

void fault_buffer_init(struct fault_buffer *buffer, const struct trace_scope *trace) {
  *buffer = (struct fault_buffer){.signal = trace_declare(trace, 17, NULL, "fault_records")};
  pool_init(&buffer->orders, sizeof(struct message));
}

void fault_buffer_destroy(struct fault_buffer *buffer) {
  free(buffer->staged);
  free(buffer->access_counts);
  pool_destroy(&buffer->orders);
}

static void empty(struct fault_buffer *buffer) {
  buffer->registers.put = buffer->registers.get = buffer->accepted = 0;
  buffer->write_is_stale = buffer->is_writing;
}

void fault_buffer_reset(struct fault_buffer *buffer) {
  buffer->registers = (struct fault_registers){0};
  empty(buffer);
  if (buffer->access_counts) memset(buffer->access_counts, 0, GPU_ACCESS_COUNTER_COUNT * sizeof(uint32_t));
}

bool fault_buffer_is_on(const struct fault_buffer *buffer) {
  uint32_t records = buffer->registers.records;
  return records && records <= GPU_FAULT_MAX_RECORDS && !(records & (records - 1));
}

uint32_t *fault_buffer_access_counts(struct fault_buffer *buffer) {
  if (!(buffer->registers.counting & 1)) return NULL;
  if (!buffer->access_counts) buffer->access_counts = allocate(GPU_ACCESS_COUNTER_COUNT, sizeof(uint32_t));
  return buffer->access_counts;
}

static bool is_access_counter(uint64_t offset) {
  return offset - GPU_ACCESS_COUNTERS < GPU_ACCESS_COUNTER_COUNT * sizeof(uint32_t);
}

bool fault_buffer_is_writable(uint64_t offset) {
  bool is_gap = offset > GPU_FAULT_CANCEL && offset < GPU_FAULT_CANCEL_ADDRESS;
  return offset >= GPU_FAULT_BUFFER_ADDRESS && offset <= GPU_ACCESS_COUNTING && offset != GPU_FAULT_PUT && !is_gap;
}

bool fault_buffer_has_register(uint64_t offset) {
  return fault_buffer_is_writable(offset) || offset == GPU_FAULT_PUT || is_access_counter(offset);
}

// Where a register that holds a value lies in struct fault_registers.
static size_t field_of(uint64_t offset) {
  switch (offset) {
  case GPU_FAULT_BUFFER_ADDRESS:
  case GPU_FAULT_BUFFER_ADDRESS + 4: return offsetof(struct fault_registers, address) + offset % sizeof(uint64_t);
  case GPU_FAULT_BUFFER_RECORDS: return offsetof(struct fault_registers, records);
  case GPU_FAULT_PUT: return offsetof(struct fault_registers, put);
  case GPU_FAULT_GET: return offsetof(struct fault_registers, get);
  case GPU_ACCESS_COUNTING: return offsetof(struct fault_registers, counting);
  default: return offsetof(struct fault_registers, cancel_address) + offset % sizeof(uint64_t);
  }
}

uint32_t fault_buffer_read(const struct fault_buffer *buffer, uint64_t offset) {
  uint32_t value = 0;
  if (is_access_counter(offset)) {
    if (buffer->access_counts) value = buffer->access_counts[(offset - GPU_ACCESS_COUNTERS) / sizeof value];
  } else if (offset != GPU_FAULT_REPLAY && offset != GPU_FAULT_CANCEL) {
    memcpy(&value, (const char *)&buffer->registers + field_of(offset), sizeof value);
  }
  return value;
}

static void show_records(struct command_processor *processor, uint64_t cycle) {
  const struct fault_registers *registers = &processor->faults.registers;
  trace_change(&processor->setup.trace, processor->faults.signal, cycle,
               lesser(registers->put - registers->get, GPU_FAULT_MAX_RECORDS));
}

// An order waits in the inbox until the write has arrived, and then goes on to the GMMU.
static void post_order(struct command_processor *processor, enum message_kind kind, uint16_t address_space,
                       uint64_t cycle) {
  struct fault_buffer *buffer = &processor->faults;
  struct message *order = pool_take(&buffer->orders);
  buffer->order_cycle = later(buffer->order_cycle, cycle);
  buffer->orders_under_way++;
  *order = (struct message){.kind = (uint8_t)kind,
                            .cycle = buffer->order_cycle,
                            .address = buffer->registers.cancel_address,
                            .address_space = address_space,
                            .source = hub_endpoint(&processor->setup.gpu),
                            .destination = gmmu_endpoint(&processor->setup.gpu)};
  message_queue_push(&processor->inbox, order);
}

void fault_buffer_write(struct command_processor *processor, uint64_t offset, uint32_t value, uint64_t cycle) {
  struct fault_buffer *buffer = &processor->faults;
  if (offset == GPU_FAULT_REPLAY) {
    if (value & 1) post_order(processor, MESSAGE_REPLAY, 0, cycle);
  } else if (offset == GPU_FAULT_CANCEL) {
    post_order(processor, MESSAGE_CANCEL_FAULT, (uint16_t)value, cycle);
  } else {
    memcpy((char *)&buffer->registers + field_of(offset), &value, sizeof value);
  }
  if (offset == GPU_FAULT_BUFFER_RECORDS) {
    empty(buffer);
    // The GMMU then reports again whatever it has reported to the buffer as it was.
    post_order(processor, MESSAGE_REPLAY, 0, cycle);
  }
  show_records(processor, cycle);
}

static void write_records(struct command_processor *processor, uint64_t cycle) {
  struct fault_buffer *buffer = &processor->faults;
  const struct fault_registers *registers = &buffer->registers;
  if (buffer->is_writing || buffer->accepted == registers->put) return;
  uint32_t slot = registers->put % registers->records;
  uint64_t count = lesser(lesser(buffer->accepted - registers->put, registers->records - slot), RECORDS_PER_WRITE);
  buffer->is_writing = true;
  buffer->write = dma_request(registers->address + (uint64_t)slot * RECORD_BYTES, &buffer->staged[slot],
                              (uint32_t)count * RECORD_BYTES, true);
  message_send(&processor->setup.link, &buffer->write.message, cycle);
}

static void take_report(struct command_processor *processor, struct message *report, uint64_t cycle) {
  struct fault_buffer *buffer = &processor->faults;
  if (!fault_buffer_is_on(buffer) || buffer->accepted - buffer->registers.get >= buffer->registers.records) {
    buffer->counters.dropped++;
  } else {
    bool by_copy = report->tag == hub_endpoint(&processor->setup.gpu);
    if (!buffer->staged) buffer->staged = allocate(GPU_FAULT_MAX_RECORDS, RECORD_BYTES);
    buffer->staged[buffer->accepted++ % buffer->registers.records] = (struct gpu_fault_record){
        .address = report->address,
        .time_ns = command_processor_time_ns(processor, cycle),
        .address_space = report->address_space,
        .program = report->program,
        .flags = (uint16_t)((report->access & ACCESS_WRITES ? GPU_FAULT_WRITE : 0) | (by_copy ? GPU_FAULT_COPY : 0)),
        .sm = (uint16_t)(by_copy ? 0 : report->tag - sm_endpoint(0)),
    };
    write_records(processor, cycle);
  }
  message_reply(&processor->setup.ring, report, cycle);
}

static void end_write(struct command_processor *processor, uint64_t cycle) {
  struct fault_buffer *buffer = &processor->faults;
  buffer->is_writing = false;
  if (buffer->write_is_stale) {
    buffer->write_is_stale = false;
  } else if (buffer->write.message.failed) {
    processor->setup.hooks.report(processor->setup.hooks.context,
                                  "the host's bus refused a write to the GPU's fault buffer, which is now off");
    buffer->registers.records = 0;
    empty(buffer);
  } else {
    buffer->registers.put += buffer->write.bytes / RECORD_BYTES;
    buffer->counters.records += buffer->write.bytes / RECORD_BYTES;
    show_records(processor, cycle);
    command_processor_raise_interrupt(processor, GPU_INTERRUPT_FAULT, cycle);
  }
  write_records(processor, cycle);
}

static void tell_copy(struct copy_job *job, const struct message *order) {
  if (order->kind == MESSAGE_REPLAY) {
    job->was_replayed = true;
  } else if (job->message.address_space == order->address_space &&
             job->fault_address / GPU_BASE_PAGE_BYTES == order->address / GPU_BASE_PAGE_BYTES) {
    job->waits_on_faults = false;  // so that its next try ends in the usual error
    job->was_replayed = true;
  }
}

static void pass_order_on(struct command_processor *processor, struct message *order, uint64_t cycle) {
  const struct message kept = *order;
  processor->faults.counters.replays += order->kind == MESSAGE_REPLAY;
  message_send(&processor->setup.ring, order, cycle);
  for (uint32_t index = 0; index < processor->setup.parameters.queues; index++) {
    struct command_queue *queue = &processor->queues[index];
    if (!queue->running || queue->request.message.kind != MESSAGE_COPY) continue;
    if (queue->unanswered) {
      queue->request.copy.was_replayed = true;
    } else {
      tell_copy(&queue->request.copy, &kept);
      command_processor_advance_queue(processor, queue, cycle);
    }
  }
}

bool fault_buffer_take(struct command_processor *processor, struct message *message, uint64_t cycle) {
  struct fault_buffer *buffer = &processor->faults;
  if (message == &buffer->write.message) {
    end_write(processor, cycle);
  } else if (message->kind == MESSAGE_FAULT) {
    take_report(processor, message, cycle);
  } else if (message->kind != MESSAGE_REPLAY && message->kind != MESSAGE_CANCEL_FAULT) {
    return false;
  } else if (message->is_reply) {
    buffer->orders_under_way--;
    pool_give_back(&buffer->orders, message);
  } else {
    pass_order_on(processor, message, cycle);
  }
  return true;
}
