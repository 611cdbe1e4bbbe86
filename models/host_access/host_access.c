#include "models/host_access/host_access.h"

#include <string.h>

#include "models/common/arithmetic.h"

DEFINE_PARAMETER_TABLE(host_access, HOST_ACCESS_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(host_access, HOST_ACCESS_COUNTERS);

struct host_line {
  struct host_line *next;
  uint64_t address;
  struct message_queue accesses;  // the first is under way
  uint32_t unanswered;            // its DMAs
  uint8_t data[LINE_BYTES];
};

struct transfer {
  struct dma dma;
  struct host_line *line;
};

void host_access_init(struct host_access *unit, const struct host_access_setup *setup) {
  *unit = (struct host_access){.setup = *setup, .signal = trace_declare(&setup->trace, 11, NULL, "lines_used")};
  pool_init(&unit->line_pool, sizeof(struct host_line));
  pool_init(&unit->transfer_pool, sizeof(struct transfer));
}

void host_access_destroy(struct host_access *unit) {
  pool_destroy(&unit->line_pool);
  pool_destroy(&unit->transfer_pool);
}

static void transfer(struct host_access *unit, struct host_line *line, uint32_t first, uint32_t end, bool is_write,
                     uint64_t cycle) {
  struct transfer *request = pool_take(&unit->transfer_pool);
  *request = (struct transfer){dma_request(line->address + first, line->data + first, end - first, is_write), line};
  line->unanswered++;
  message_send(&unit->setup.link, &request->dma.message, cycle);
}

// An atomic that changes nothing writes nothing, so a thread that polls with one cannot undo the host's store.
static void perform(struct host_access *unit, struct host_line *line, uint64_t cycle) {
  struct ordered_access *access = line->accesses.head->ordered.access;
  uint64_t lanes = line->accesses.head->ordered.lanes;
  uint8_t before[LINE_BYTES];
  memcpy(before, line->data, LINE_BYTES);
  ordered_access_perform(access, lanes, line->data);

  bool written[LINE_BYTES] = {false};
  for (; lanes; lanes &= lanes - 1) {
    unsigned offset = access->offset[__builtin_ctzll(lanes)];
    if (access->operation == ORDERED_STORE || memcmp(before + offset, line->data + offset, access->bytes) != 0) {
      memset(written + offset, true, access->bytes);
    }
  }
  for (uint32_t first = 0, end = 0; first < LINE_BYTES; first = end + 1) {
    for (end = first; end < LINE_BYTES && written[end];) end++;
    if (end > first) transfer(unit, line, first, end, true, cycle);
  }
}

static void start_access(struct host_access *unit, struct host_line *line, uint64_t cycle) {
  const struct ordered_access *access = line->accesses.head->ordered.access;
  unit->counters.requests++;
  line->accesses.head->failed = false;
  if (access->operation == ORDERED_STORE) {
    perform(unit, line, cycle);
    return;
  }
  uint64_t first = LINE_BYTES, end = 0;
  for (uint64_t lanes = line->accesses.head->ordered.lanes; lanes; lanes &= lanes - 1) {
    uint64_t offset = access->offset[__builtin_ctzll(lanes)];
    first = lesser(first, offset);
    end = greater(end, offset + access->bytes);
  }
  if (end) transfer(unit, line, (uint32_t)first, (uint32_t)end, false, cycle);
}

// Answers each access that has nothing left to wait for and starts the next, or frees the line.
static void advance_line(struct host_access *unit, struct host_line *line, uint64_t cycle) {
  while (!line->unanswered) {
    message_reply(&unit->setup.ring, message_queue_pop(&line->accesses), cycle);
    if (!line->accesses.head) break;
    start_access(unit, line, cycle);
  }
  if (line->accesses.head) return;
  struct host_line **link = &unit->lines;
  while (*link != line) link = &(*link)->next;
  *link = line->next;
  pool_give_back(&unit->line_pool, line);
  trace_change(&unit->setup.trace, unit->signal, cycle, --unit->line_count);
}

static void admit_waiting(struct host_access *unit, uint64_t cycle) {
  while (unit->waiting.head) {
    struct host_line *line = unit->lines;
    while (line && line->address != unit->waiting.head->address) line = line->next;
    if (line) {
      message_queue_push(&line->accesses, message_queue_pop(&unit->waiting));
      continue;
    }
    if (unit->line_count == unit->setup.parameters.lines) return;
    line = pool_take(&unit->line_pool);
    *line = (struct host_line){.next = unit->lines, .address = unit->waiting.head->address};
    unit->lines = line;
    trace_change(&unit->setup.trace, unit->signal, cycle, ++unit->line_count);
    message_queue_push(&line->accesses, message_queue_pop(&unit->waiting));
    start_access(unit, line, cycle);
    advance_line(unit, line, cycle);
  }
}

static void take_answer(struct host_access *unit, struct transfer *answer, uint64_t cycle) {
  struct host_line *line = answer->line;
  line->unanswered--;
  if (answer->dma.message.failed) {
    line->accesses.head->failed = true;
  } else if (!answer->dma.is_write) {
    perform(unit, line, cycle);
  }
  pool_give_back(&unit->transfer_pool, answer);
  advance_line(unit, line, cycle);
}

void host_access_receive(struct host_access *unit, struct message *message) {
  message_queue_push(&unit->inbox, message);
}

uint64_t host_access_run(struct host_access *unit, uint64_t start, uint64_t limit) {
  while (message_queue_next_cycle(&unit->inbox) < limit) {
    struct message *message = message_queue_pop(&unit->inbox);
    uint64_t cycle = message->cycle = later(message->cycle, start);
    if (message->kind == MESSAGE_PERFORM) {
      message_queue_push(&unit->waiting, message);
    } else {
      take_answer(unit, (struct transfer *)message, cycle);
    }
    admit_waiting(unit, cycle);
  }
  return message_queue_next_cycle(&unit->inbox);
}
