// The communication buffer: registers, and word of synchronised stores, from earlier threads to later ones.
//
// A thread sends a register once no path to the end of its iteration writes it, which is where a compiler would put the
// signal. It takes an inherited register only when an instruction needs it.
#include "models/tls/region.h"

static const struct outbox *outbox_before(const struct region *region, uint32_t age) {
  return age ? &region_thread(region, age - 1)->outbox : &region->committed;
}

// The value that the thread of this age inherits, and when it was sent; NEVER if it has not been.
static uint64_t find_forwarded(const struct region *region, uint32_t age, unsigned index, uint64_t *value) {
  const struct outbox *outbox = outbox_before(region, age);
  if (outbox->unsent.registers >> index & 1) return NEVER;
  *value = outbox->values[index];
  if (!(outbox->pending >> index & 1)) return outbox->register_cycles[index];
  uint64_t inherited = 0, cycle = find_forwarded(region, age - 1, index, &inherited);
  *value = accumulation_combine(outbox->accumulations[index], inherited, *value);
  return later(cycle, outbox->register_cycles[index]);
}

// Whether what was sent at a cycle has arrived. If not, the thread waits.
static bool has_arrived(struct thread *thread, uint64_t sent_cycle) {
  uint64_t cycle = sent_cycle == NEVER ? NEVER : sent_cycle + thread->region->setup->parameters.communication_cycles;
  if (cycle <= thread->hart->cycle) return true;
  thread_park(thread, THREAD_AWAITS_VALUE);
  if (cycle != NEVER) thread_wait_until(thread, cycle);
  return false;
}

static void combine_with(struct thread *thread, unsigned index, uint64_t inherited) {
  uint64_t *value = &thread->hart->state.registers[index];
  *value = accumulation_combine(thread->accumulations[index], inherited, *value);
  thread->pending &= ~register_bit(index);
}

static bool take_register(struct thread *thread, unsigned index) {
  const struct region *region = thread->region;
  uint32_t age = region_age(region, thread);
  uint64_t *inherited = &thread->assumed_values[index];
  if (thread->assumed >> index & 1) {
    // It was saved before it was first taken, and has been restored.
  } else if (region->loop->predicted_registers >> index & 1) {
    *inherited = region->committed.values[index] + age * region->loop->strides[index];
  } else if (!has_arrived(thread, find_forwarded(region, age, index, inherited))) {
    return false;
  }
  thread->assumed |= register_bit(index);
  combine_with(thread, index, *inherited);
  return true;
}

static bool load_may_go(struct thread *thread) {
  const struct region *region = thread->region;
  const struct tls_choice *choice = region->loop->choice;
  for (size_t channel = 0; channel < choice->channel_count; channel++) {
    if (choice->channel_loads[channel] != thread->hart->state.pc) continue;
    uint64_t cycle = 0;
    for (uint32_t age = 0; age <= region_age(region, thread); age++) {
      const struct outbox *outbox = outbox_before(region, age);
      cycle = later(cycle, outbox->unsent.channels >> channel & 1 ? NEVER : outbox->channel_cycles[channel]);
    }
    if (!has_arrived(thread, cycle)) return false;
  }
  return true;
}

static bool has_room(struct thread *thread, enum isa_class kind) {
  if (line_buffer_has_room(kind == CLASS_STORE ? &thread->writes : &thread->reads)) return true;
  thread->region->counters->overflows++;
  thread_park(thread, THREAD_AWAITS_TURN);
  return false;
}

bool thread_admits(void *context, const struct isa_instruction *instruction, struct operands operands) {
  struct thread *thread = context;
  enum isa_class kind = (enum isa_class)isa_info[instruction->opcode].kind;
  thread->hart->buffered_cycles = 0;
  if (must_run_alone(instruction)) thread->ending = ENDING_ALONE;
  if (thread->ending || thread->is_safe) return !thread->ending;
  if ((kind == CLASS_LOAD || kind == CLASS_STORE) && !has_room(thread, kind)) return false;
  if (kind == CLASS_LOAD && !load_may_go(thread)) return false;

  uint64_t needed =
      (register_bit(operands.rs1) | register_bit(operands.rs2) | register_bit(operands.rs3)) & thread->pending;
  enum accumulation accumulation = accumulation_of(instruction->opcode, operands);
  bool accumulates =
      needed & register_bit(operands.rd) && accumulation_may_follow(accumulation, thread->accumulations[operands.rd]);
  bool saves = needed & register_bit(operands.rs2) && saves_register(instruction) && thread->save_count < MOST_SAVES;
  if (accumulates) needed &= ~register_bit(operands.rd);
  if (saves) needed &= ~register_bit(operands.rs2);
  for (; needed; needed &= needed - 1) {
    if (!take_register(thread, (unsigned)__builtin_ctzll(needed))) return false;
  }
  thread->destination = operands.rd;
  thread->accumulation = accumulates ? accumulation : ACCUMULATES_NOTHING;
  thread->saved_register = saves ? operands.rs2 : 0;
  thread->restored_register = restores_register(instruction) ? operands.rd : 0;
  thread->restored = NULL;
  return true;
}

void thread_note_result(struct thread *thread) {
  if (thread->restored || thread->accumulation) {
    thread->pending |= register_bit(thread->destination);
    thread->accumulations[thread->destination] =
        thread->restored ? thread->restored->accumulation : (uint8_t)thread->accumulation;
  } else {
    thread->pending &= ~register_bit(thread->destination);
  }
}

void thread_send(struct thread *thread, struct products to_come) {
  const struct region *region = thread->region;
  const struct hart *hart = thread->hart;
  struct outbox *outbox = &thread->outbox;
  uint64_t registers = outbox->unsent.registers & ~to_come.registers,
           channels = outbox->unsent.channels & ~to_come.channels;
  if (!registers && !channels) return;
  outbox->unsent.registers &= ~registers;
  outbox->unsent.channels &= ~channels;
  outbox->pending |= registers & thread->pending;
  for (; registers; registers &= registers - 1) {
    unsigned index = (unsigned)__builtin_ctzll(registers);
    outbox->values[index] = hart->state.registers[index];
    outbox->accumulations[index] = thread->accumulations[index];
    outbox->register_cycles[index] = later(hart->cycle, hart->pipeline.ready_cycles[index]);
  }
  for (; channels; channels &= channels - 1) outbox->channel_cycles[__builtin_ctzll(channels)] = hart->cycle;

  for (uint32_t age = region_age(region, thread) + 1; age < region->living; age++) {
    struct thread *waiter = region_thread(region, age);
    if (waiter->state == THREAD_AWAITS_VALUE && waiter->is_parked) thread_wait_until(waiter, hart->cycle);
  }
}

bool thread_assumed_rightly(const struct thread *thread) {
  for (uint64_t left = thread->assumed; left; left &= left - 1) {
    unsigned index = (unsigned)__builtin_ctzll(left);
    if (thread->assumed_values[index] != thread->region->committed.values[index]) return false;
  }
  return !thread->is_doomed;
}

void thread_take_true_registers(struct thread *thread) {
  while (thread->pending) {
    unsigned index = (unsigned)__builtin_ctzll(thread->pending);
    combine_with(thread, index, thread->region->committed.values[index]);
  }
}
