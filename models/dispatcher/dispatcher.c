#include "models/dispatcher/dispatcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models/common/allocate.h"

DEFINE_PARAMETER_TABLE(dispatcher, DISPATCHER_PARAMETERS, NULL);
DEFINE_COUNTER_TABLE(dispatcher, DISPATCHER_COUNTERS);

// A request to an SM: a block, or an abort, which leaves `order` unused.
struct block {
  struct message message;
  struct block_order order;
  struct running_kernel *kernel;
  uint32_t sm;
};

struct running_kernel {
  struct running_kernel *next;
  struct launch_job *job;
  struct sm_resources needs;
  uint32_t next_index[3];
  bool all_placed, aborted;
  uint32_t unanswered;        // blocks and aborts
  uint32_t stack_slots_used;  // ever; a block that has ended keeps its slot for the next
  struct message *idle_blocks;
  uint32_t *resident;           // blocks on each SM
  uint32_t first_sm, sm_count;  // its program's share
  // The flag of an SM in the share is cleared when a block does not fit there, and set when any block leaves it.
  uint8_t *may_have_room;
};

void dispatcher_init(struct dispatcher *dispatcher, const struct dispatcher_setup *setup) {
  *dispatcher = (struct dispatcher){.setup = *setup, .free = allocate(setup->gpu.sms, sizeof(struct sm_resources))};
  for (uint32_t sm = 0; sm < setup->gpu.sms; sm++) dispatcher->free[sm] = sm_capacity(&setup->gpu, &setup->sm);
  pool_init(&dispatcher->blocks, sizeof(struct block));
  dispatcher->kernels_signal = trace_declare(&setup->trace, 8, NULL, "running_kernels");
  dispatcher->blocks_signal = trace_declare(&setup->trace, 20, NULL, "resident_blocks");
  dispatcher->launch_signal = trace_declare(&setup->trace, 32, NULL, "latest_launch");
}

static void free_kernel(struct running_kernel *kernel) {
  free(kernel->resident);
  free(kernel->may_have_room);
  free(kernel);
}

void dispatcher_destroy(struct dispatcher *dispatcher) {
  while (dispatcher->kernels) {
    struct running_kernel *kernel = dispatcher->kernels;
    dispatcher->kernels = kernel->next;
    free_kernel(kernel);
  }
  free(dispatcher->free);
  pool_destroy(&dispatcher->blocks);
}

void dispatcher_count_cycles(struct dispatcher *dispatcher, uint64_t cycle) {
  if (cycle <= dispatcher->counted_cycle) return;
  if (dispatcher->running_kernels) dispatcher->counters.cycles += cycle - dispatcher->counted_cycle;
  dispatcher->counted_cycle = cycle;
}

static bool within(const struct launch_job *job, const char *what, uint64_t need, uint64_t most, const char *key) {
  return need <= most || outcome_fail(job->outcome, GPU_ERROR_LAUNCH_TOO_LARGE, 0,
                                      "a block needs %" PRIu64 " %s, and %s allows %" PRIu64, need, what, key, most);
}

static bool can_ever_fit(const struct dispatcher_setup *setup, const struct launch_job *job) {
  const uint32_t *size = job->launch.block_size;
  uint64_t threads = 0;
  if (__builtin_mul_overflow((uint64_t)size[0] * size[1], (uint64_t)size[2], &threads)) threads = UINT64_MAX;
  if (!within(job, "threads", threads, setup->sm.max_block_threads, "gpu.sm.max_block_threads")) return false;
  struct sm_resources needs = sm_block_needs(&setup->gpu, &job->launch), most = sm_capacity(&setup->gpu, &setup->sm);
  return within(job, "warps", needs.warps, most.warps, "gpu.sm.max_threads") &&
         within(job, "registers", needs.registers, most.registers, "gpu.sm.registers") &&
         within(job, "bytes of shared memory", needs.shared_bytes, most.shared_bytes, "gpu.sm.shared.size");
}

static void give_share(struct running_kernel *kernel, uint32_t sms) {
  uint32_t first = kernel->job->sm_run >> 16, count = kernel->job->sm_run & UINT16_MAX;
  bool valid = count && first + count <= sms;
  kernel->first_sm = valid ? first : 0;
  kernel->sm_count = valid ? count : sms;
  memset(kernel->may_have_room + kernel->first_sm, true, kernel->sm_count);
}

static void start_kernel(struct dispatcher *dispatcher, struct launch_job *job, uint64_t cycle) {
  const struct dispatcher_setup *setup = &dispatcher->setup;
  if (!can_ever_fit(setup, job)) {
    message_reply(&setup->commands, &job->message, cycle);
    return;
  }
  struct running_kernel **last = &dispatcher->kernels;
  while (*last && (*last)->job->launch.priority >= job->launch.priority) last = &(*last)->next;
  struct running_kernel *next = *last;
  *last = allocate(1, sizeof(struct running_kernel));
  **last = (struct running_kernel){.next = next,
                                   .job = job,
                                   .needs = sm_block_needs(&setup->gpu, &job->launch),
                                   .resident = allocate(setup->gpu.sms, sizeof(uint32_t)),
                                   .may_have_room = allocate(setup->gpu.sms, 1)};
  give_share(*last, setup->gpu.sms);
  dispatcher_count_cycles(dispatcher, cycle);
  setup->observer.started(setup->observer.context, &job->launch, cycle);
  dispatcher->counters.kernels++;
  dispatcher->running_kernels++;
  trace_change(&setup->trace, dispatcher->kernels_signal, cycle, dispatcher->running_kernels);
  trace_change(&setup->trace, dispatcher->launch_signal, cycle, (uint32_t)job->launch.serial);
}

static void end_kernel_if_done(struct dispatcher *dispatcher, struct running_kernel *kernel, uint64_t cycle) {
  const struct dispatcher_setup *setup = &dispatcher->setup;
  if (kernel->unanswered || !(kernel->all_placed || kernel->aborted)) return;
  dispatcher_count_cycles(dispatcher, cycle);
  dispatcher->running_kernels--;
  trace_change(&setup->trace, dispatcher->kernels_signal, cycle, dispatcher->running_kernels);
  setup->observer.ended(setup->observer.context, &kernel->job->launch, cycle, !kernel->aborted);
  message_reply(&setup->commands, &kernel->job->message, cycle);

  while (kernel->idle_blocks) {
    struct message *block = kernel->idle_blocks;
    kernel->idle_blocks = block->next;
    pool_give_back(&dispatcher->blocks, block);
  }
  struct running_kernel **link = &dispatcher->kernels;
  while (*link != kernel) link = &(*link)->next;
  *link = kernel->next;
  free_kernel(kernel);
}

static void send_to_sm(struct dispatcher *dispatcher, struct block *block, uint64_t cycle) {
  block->message.source = hub_endpoint(&dispatcher->setup.gpu);
  block->message.destination = sm_endpoint(block->sm);
  block->message.program = block->kernel->job->launch.program;
  block->message.address_space = block->kernel->job->launch.address_space;
  block->kernel->unanswered++;
  message_send(&dispatcher->setup.sms, &block->message, cycle);
}

static void abort_kernel(struct dispatcher *dispatcher, struct running_kernel *kernel, uint64_t cycle) {
  if (kernel->aborted) return;
  kernel->aborted = true;
  for (uint32_t sm = 0; sm < dispatcher->setup.gpu.sms; sm++) {
    if (!kernel->resident[sm]) continue;
    struct block *request = pool_take(&dispatcher->blocks);
    *request = (struct block){
        .message = {.kind = MESSAGE_ABORT, .launch_serial = kernel->job->launch.serial}, .kernel = kernel, .sm = sm};
    send_to_sm(dispatcher, request, cycle);
  }
}

static void note_fault(struct outcome *outcome, const struct fault *fault) {
  static const struct {
    enum gpu_error error;
    const char *words;
    bool has_address;
  } causes[] = {
      [FAULT_ILLEGAL_ADDRESS] = {GPU_ERROR_ILLEGAL_ADDRESS, "illegal address", true},
      [FAULT_MISALIGNED_ADDRESS] = {GPU_ERROR_MISALIGNED_ADDRESS, "misaligned address", true},
      [FAULT_ILLEGAL_INSTRUCTION] = {GPU_ERROR_ILLEGAL_INSTRUCTION, "illegal instruction", false},
      [FAULT_ILLEGAL_PC] = {GPU_ERROR_ILLEGAL_PC, "no code to run", false},
      [FAULT_STACK_OVERFLOW] = {GPU_ERROR_STACK_OVERFLOW, "stack overflow at address", true},
      [FAULT_TRAP] = {GPU_ERROR_TRAP, "trap", false},
  };
  char address[24] = "";
  if (causes[fault->cause].has_address) snprintf(address, sizeof address, " 0x%" PRIx64, fault->address);
  const uint32_t *block = fault->block_index, *thread = fault->thread_index;
  outcome->fault = *fault;
  outcome_fail(outcome, causes[fault->cause].error, fault->address,
               "%s%s in block (%u,%u,%u), thread (%u,%u,%u), at PC 0x%" PRIx64, causes[fault->cause].words, address,
               block[0], block[1], block[2], thread[0], thread[1], thread[2], fault->pc);
}

static void end_block(struct dispatcher *dispatcher, struct block *block, uint64_t cycle) {
  struct running_kernel *kernel = block->kernel;
  struct sm_resources *free = &dispatcher->free[block->sm];
  free->blocks += kernel->needs.blocks;
  free->warps += kernel->needs.warps;
  free->registers += kernel->needs.registers;
  free->shared_bytes += kernel->needs.shared_bytes;
  for (struct running_kernel *any = dispatcher->kernels; any; any = any->next) {
    any->may_have_room[block->sm] = block->sm - any->first_sm < any->sm_count;
  }
  kernel->resident[block->sm]--;
  dispatcher->resident_blocks--;
  trace_change(&dispatcher->setup.trace, dispatcher->blocks_signal, cycle, dispatcher->resident_blocks);
  block->message.next = kernel->idle_blocks;
  kernel->idle_blocks = &block->message;

  if (block->order.fault.cause == FAULT_NONE || kernel->aborted) return;
  note_fault(kernel->job->outcome, &block->order.fault);
  abort_kernel(dispatcher, kernel, cycle);
}

static void take_answer(struct dispatcher *dispatcher, struct block *block, uint64_t cycle) {
  struct running_kernel *kernel = block->kernel;
  kernel->unanswered--;
  if (block->message.kind == MESSAGE_RUN_BLOCK) {
    end_block(dispatcher, block, cycle);
  } else {
    pool_give_back(&dispatcher->blocks, block);
  }
  end_kernel_if_done(dispatcher, kernel, cycle);
}

static void cancel(struct dispatcher *dispatcher, struct message *request, uint64_t cycle) {
  struct running_kernel *kernel = dispatcher->kernels;
  while (kernel && kernel->job->message.tag != request->tag) kernel = kernel->next;
  if (kernel) {
    abort_kernel(dispatcher, kernel, cycle);
    end_kernel_if_done(dispatcher, kernel, cycle);
  }
  message_reply(&dispatcher->setup.commands, request, cycle);
}

static bool carveout_has_room(const struct dispatcher *dispatcher, const struct running_kernel *kernel, uint32_t sm) {
  const struct launch *launch = &kernel->job->launch;
  uint64_t needed = kernel->needs.shared_bytes;
  uint64_t used = dispatcher->setup.sm.max_shared_bytes - dispatcher->free[sm].shared_bytes;
  return !launch->has_carveout || !needed || !used || used + needed <= launch->shared_carveout_bytes;
}

// The next SM in turn that has room for one of the kernel's blocks, or false.
static bool find_room(struct dispatcher *dispatcher, struct running_kernel *kernel, uint32_t *sm) {
  uint8_t *flags = kernel->may_have_room;
  for (;;) {
    uint8_t *flag = memchr(flags + dispatcher->next_sm, true, dispatcher->setup.gpu.sms - dispatcher->next_sm);
    if (!flag) flag = memchr(flags, true, dispatcher->next_sm);
    if (!flag) return false;
    *sm = (uint32_t)(flag - flags);
    if (sm_blocks_that_fit(&dispatcher->free[*sm], &kernel->needs) && carveout_has_room(dispatcher, kernel, *sm))
      return true;
    *flag = false;
  }
}

static bool has_stack_slot(const struct running_kernel *kernel) {
  return !kernel->job->launch.stack_bytes || kernel->idle_blocks ||
         kernel->stack_slots_used < kernel->job->stack_blocks;
}

static struct block *block_with_stack(struct dispatcher *dispatcher, struct running_kernel *kernel) {
  struct block *block = (struct block *)kernel->idle_blocks;
  if (block) {
    kernel->idle_blocks = block->message.next;
    return block;
  }
  uint64_t slot_bytes = kernel->needs.warps * dispatcher->setup.gpu.warp_size * kernel->job->launch.stack_bytes;
  block = pool_take(&dispatcher->blocks);
  block->order.stack_address = slot_bytes ? kernel->job->stack_address + kernel->stack_slots_used++ * slot_bytes : 0;
  return block;
}

static void place_block(struct dispatcher *dispatcher, struct running_kernel *kernel, uint32_t sm, uint64_t cycle) {
  const struct launch *launch = &kernel->job->launch;
  uint32_t *index = kernel->next_index;
  struct block *block = block_with_stack(dispatcher, kernel);
  *block = (struct block){.message = {.kind = MESSAGE_RUN_BLOCK, .block = &block->order},
                          .order = {.launch = launch,
                                    .block_index = {index[0], index[1], index[2]},
                                    .stack_address = block->order.stack_address},
                          .kernel = kernel,
                          .sm = sm};
  int axis = 0;
  while (axis < 3 && ++index[axis] == launch->grid_size[axis]) index[axis++] = 0;
  kernel->all_placed = axis == 3;

  struct sm_resources *free = &dispatcher->free[sm];
  free->blocks -= kernel->needs.blocks;
  free->warps -= kernel->needs.warps;
  free->registers -= kernel->needs.registers;
  free->shared_bytes -= kernel->needs.shared_bytes;
  kernel->resident[sm]++;
  dispatcher->resident_blocks++;
  dispatcher->next_sm = (sm + 1) % dispatcher->setup.gpu.sms;
  dispatcher->placing_cycle = cycle + dispatcher->setup.parameters.block_interval_cycles;
  trace_change(&dispatcher->setup.trace, dispatcher->blocks_signal, cycle, dispatcher->resident_blocks);
  send_to_sm(dispatcher, block, cycle);
}

static bool place_any_block(struct dispatcher *dispatcher, uint64_t cycle) {
  for (struct running_kernel *kernel = dispatcher->kernels; kernel; kernel = kernel->next) {
    uint32_t sm = 0;
    if (kernel->all_placed || kernel->aborted || !has_stack_slot(kernel) || !find_room(dispatcher, kernel, &sm))
      continue;
    place_block(dispatcher, kernel, sm, cycle);
    return true;
  }
  return false;
}

uint64_t dispatcher_receive(struct dispatcher *dispatcher, struct message *message) {
  const struct dispatcher_parameters *parameters = &dispatcher->setup.parameters;
  struct message_queue *queue = message->is_reply ? &dispatcher->from_sms : &dispatcher->from_commands;
  // A cancellation takes as long as a launch, so that it cannot overtake one.
  message->cycle += message->is_reply ? parameters->latency_cycles : parameters->launch_cycles;
  // In lt thousands of blocks end in one window, and sorting them would buy nothing.
  if (dispatcher->setup.mode == MODE_LT && queue->head) message->cycle = later(message->cycle, queue->tail->cycle);
  message_queue_push(queue, message);
  return message->cycle;
}

uint64_t dispatcher_run(struct dispatcher *dispatcher, uint64_t start, uint64_t limit) {
  for (uint64_t cycle = start;;) {
    uint64_t answer = message_queue_next_cycle(&dispatcher->from_sms);
    uint64_t request = message_queue_next_cycle(&dispatcher->from_commands);
    uint64_t placing = dispatcher->may_place ? dispatcher->placing_cycle : NEVER;
    cycle = later(cycle, earlier(earlier(answer, request), placing));
    if (cycle >= limit) return cycle;

    dispatcher->may_place = true;
    if (answer <= cycle) {
      take_answer(dispatcher, (struct block *)message_queue_pop(&dispatcher->from_sms), cycle);
    } else if (request > cycle) {
      dispatcher->may_place = place_any_block(dispatcher, cycle);
    } else if (dispatcher->from_commands.head->kind == MESSAGE_LAUNCH) {
      start_kernel(dispatcher, (struct launch_job *)message_queue_pop(&dispatcher->from_commands), cycle);
    } else {
      cancel(dispatcher, message_queue_pop(&dispatcher->from_commands), cycle);
    }
  }
}

bool dispatcher_awaits_blocks(const struct dispatcher *dispatcher) {
  for (const struct running_kernel *kernel = dispatcher->kernels; kernel; kernel = kernel->next) {
    if (kernel->aborted) return false;
  }
  return dispatcher->kernels && !dispatcher->may_place && !dispatcher->from_sms.head && !dispatcher->from_commands.head;
}
