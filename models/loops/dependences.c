// Finds the values that pass from one iteration to a later one, through registers and memory. It sees registers as the
// hardware does: saving one, or only adding to it, is no use of its value.
#include "models/common/arithmetic.h"
#include "models/common/cycles.h"
#include "models/host_caches/host_caches.h"
#include "models/loops/flow_graph.h"
#include "models/loops/profiler.h"
#include "models/tls/accumulation.h"

// Only recent accesses matter, so the tables are caches, and forget.
enum { STORES = 1 << 16, WORDS = 1 << 15, LINES = 1 << 12, WORD_BYTES = 8 };

struct store {
  uint64_t position, pc, chain_depth;
  uint32_t frame;
  uint32_t saved_register;  // or 0
  struct register_history saved;
};

struct shadow_memory {
  struct store stores[STORES];
  uint32_t store_count;
  struct shadow_word {
    uint64_t number;
    uint32_t stores[WORD_BYTES];  // the latest to each byte, counted from 1
  } words[WORDS];
  struct shadow_line {
    uint64_t number, positions[2];  // of the latest load and store
  } lines[LINES];
};

struct shadow_memory *shadow_memory_create(void) { return allocate(1, sizeof(struct shadow_memory)); }

// Whether the present iteration, and the one before it, lie in the burst.
static bool is_sampled(const struct profiler *profiler, const struct running_loop *running) {
  return running->iterations > 1 && iteration_start(running, 1) >= profiler->burst_start;
}

static uint64_t latency_of(const struct profiler *profiler) { return profiler->setup.parameters.communication_cycles; }

static uint64_t excess(uint64_t value, uint64_t over) { return value > over ? value - over : 0; }

static void use_register(struct profiler *profiler, unsigned index) {
  struct register_history *history = &profiler->registers[index];
  for (size_t i = profiler->running.count; index && i-- > 0;) {
    struct running_loop *running = &profiler->running.items[i];
    if (history->used >= iteration_start(running, 0)) break;
    if (running->read_registers >> index & 1) continue;
    running->read_registers |= UINT64_C(1) << index;
    running->first_reads[index] = profiler->position;
  }
  history->used = profiler->position;
}

struct memory_dependence *find_dependence(struct loop_profile *profile, uint64_t load_pc) {
  for (size_t i = 0; i < profile->loads.count; i++) {
    if (profile->loads.items[i].load_pc == load_pc) return &profile->loads.items[i];
  }
  ARRAY_ADD(profile->loads, (struct memory_dependence){.load_pc = load_pc});
  return &profile->loads.items[profile->loads.count - 1];
}

void add_producer(struct memory_dependence *dependence, uint64_t pc) {
  for (uint32_t i = 0; i < dependence->producer_count; i++) {
    if (dependence->producers[i] == pc) return;
  }
  if (pc && dependence->producer_count < MOST_PRODUCERS) dependence->producers[dependence->producer_count++] = pc;
}

// The store itself, or the loop's call that led to it; 0 if that has been forgotten.
static uint64_t producer_of(const struct running_loop *running, const struct store *store) {
  if (store->frame == running->frame) return store->pc;
  for (uint64_t back = 1; back <= lesser(running->call_count, RECENT_CALLS); back++) {
    size_t slot = (running->call_count - back) % RECENT_CALLS;
    if (running->calls[slot].position < store->position) return running->calls[slot].pc;
  }
  return 0;
}

// A value belongs to the innermost loop that was under way when it was stored.
static void note_dependence(struct profiler *profiler, uint64_t pc, const struct store *store) {
  size_t depth = profiler->running.count;
  while (depth && profiler->running.items[depth - 1].start_position > store->position) depth--;
  if (!depth) return;
  const struct running_loop *running = &profiler->running.items[depth - 1];
  uint64_t distance = 0, reach = lesser(lesser(profiler->setup.core_count, RECENT_ITERATIONS), running->iterations);
  while (distance < reach && iteration_start(running, distance) > store->position) distance++;
  if (distance == 0 || distance == reach || !is_sampled(profiler, running)) return;

  uint64_t start = iteration_start(running, 0), made = store->position - iteration_start(running, distance);
  uint64_t stall = excess(made + latency_of(profiler), profiler->position - start) / distance;
  uint64_t waste = made > profiler->position - start ? made / distance + latency_of(profiler) : 0;
  struct memory_dependence *dependence = find_dependence(&profiler->profile.loops.items[running->profile], pc);
  add_producer(dependence, producer_of(running, store));
  if (dependence->iteration_start != start) {
    dependence->sums.iterations++;
    dependence->sums.chain += lesser(stall, excess(store->chain_depth, dependence->chain_depth) + latency_of(profiler));
    dependence->iteration_start = start;
    dependence->chain_depth = store->chain_depth;
    dependence->stall = dependence->waste = 0;
  }
  dependence->sums.stall += excess(stall, dependence->stall);
  dependence->sums.waste += excess(waste, dependence->waste);
  dependence->stall = greater(stall, dependence->stall);
  dependence->waste = greater(waste, dependence->waste);
}

static void count_line(struct profiler *profiler, uint64_t address, bool writes) {
  const struct tls_parameters *parameters = &profiler->setup.parameters;
  uint64_t number = address / HOST_LINE_BYTES;
  struct shadow_line *line = &profiler->memory->lines[hash_below((uint32_t)number, LINES)];
  if (line->number != number) *line = (struct shadow_line){.number = number};
  for (size_t i = profiler->running.count; i-- > 0;) {
    struct running_loop *running = &profiler->running.items[i];
    if (line->positions[writes] >= iteration_start(running, 0)) break;
    bool fills =
        ++running->lines[writes] + 1 >= (writes ? parameters->write_buffer_lines : parameters->address_buffer_lines);
    if (fills && !running->serial_position) running->serial_position = profiler->position;
  }
  line->positions[writes] = profiler->position;
}

// An access that straddles two words is taken to end with the first.
static uint32_t *find_bytes(struct shadow_memory *memory, uint64_t address, unsigned *bytes) {
  uint64_t number = address / WORD_BYTES;
  struct shadow_word *word = &memory->words[hash_below((uint32_t)number, WORDS)];
  if (word->number != number) *word = (struct shadow_word){.number = number};
  *bytes = (unsigned)lesser(*bytes, WORD_BYTES - address % WORD_BYTES);
  return word->stores + address % WORD_BYTES;
}

static const struct store *find_store(struct profiler *profiler, uint64_t address, unsigned bytes) {
  struct shadow_memory *memory = profiler->memory;
  const uint32_t *stores = find_bytes(memory, address, &bytes);
  uint32_t latest = 0;
  for (unsigned i = 0; i < bytes; i++) latest = stores[i] > latest ? stores[i] : latest;
  const struct store *store = &memory->stores[latest % STORES];
  return latest && memory->store_count - latest < STORES && store->position >= profiler->burst_start ? store : NULL;
}

static void add_store(struct shadow_memory *memory, uint64_t address, unsigned bytes, struct store store) {
  uint32_t *stores = find_bytes(memory, address, &bytes);
  memory->stores[++memory->store_count % STORES] = store;
  for (unsigned i = 0; i < bytes; i++) stores[i] = memory->store_count;
}

static void note_call(struct profiler *profiler, uint64_t pc, uint32_t frame) {
  for (size_t i = profiler->running.count; i-- > 0;) {
    struct running_loop *running = &profiler->running.items[i];
    if (running->frame != frame) break;
    running->calls[running->call_count % RECENT_CALLS].position = profiler->position;
    running->calls[running->call_count++ % RECENT_CALLS].pc = pc;
  }
}

// Whether the innermost loop's present iteration made it.
static bool is_recent(const struct profiler *profiler, const struct store *store) {
  size_t count = profiler->running.count;
  return count == 0 || store->position >= iteration_start(&profiler->running.items[count - 1], 0);
}

void note_instruction(struct profiler *profiler, uint64_t pc, const struct isa_instruction *instruction,
                      struct operands operands, uint64_t address) {
  const struct isa_info *info = &isa_info[instruction->opcode];
  struct register_history *registers = profiler->registers;
  uint32_t frame = (uint32_t)profiler->tracker.frames.count - 1;
  unsigned spared = accumulation_of(instruction->opcode, operands) ? operands.rd
                    : saves_register(instruction)                  ? operands.rs2
                                                                   : 0;
  struct register_history result = {profiler->position, spared ? registers[spared].used : profiler->position, 0};
  const unsigned sources[] = {operands.rs1, operands.rs2, operands.rs3};
  for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
    if (sources[i] != spared) use_register(profiler, sources[i]);
    result.chain_depth = greater(result.chain_depth, registers[sources[i]].chain_depth + 1);
  }

  if (info->access_bytes) count_line(profiler, address, info->kind == CLASS_STORE);
  if (info->kind == CLASS_STORE) {
    add_store(profiler->memory, address, info->access_bytes,
              (struct store){profiler->position, pc, result.chain_depth, frame, spared, registers[spared]});
  }
  const struct store *store = info->kind == CLASS_LOAD ? find_store(profiler, address, info->access_bytes) : NULL;
  if (store) {
    note_dependence(profiler, pc, store);
    result.chain_depth = greater(result.chain_depth, store->chain_depth + 1);
    if (restores_register(instruction) && store->saved_register == operands.rd && is_recent(profiler, store))
      result = store->saved;
  }
  if (is_call(instruction)) note_call(profiler, pc, frame);
  registers[operands.rd] = result;
}

void note_serial_instruction(struct profiler *profiler) {
  for (size_t i = 0; i < profiler->running.count; i++) {
    profiler->running.items[i].serial_position = iteration_start(&profiler->running.items[i], 0);
  }
}

static void note_register(struct profiler *profiler, struct running_loop *running, unsigned index) {
  struct register_dependence *dependence = &profiler->profile.loops.items[running->profile].registers[index];
  const struct register_history *history = &profiler->registers[index];
  uint64_t change = hart_get_state(profiler->core)->registers[index] - running->values[index];
  uint64_t stall = excess(history->written + latency_of(profiler), running->first_reads[index]);
  if (history->written < iteration_start(running, 0)) stall = latency_of(profiler);
  dependence->sums.iterations++;
  dependence->sums.stall += stall;
  dependence->sums.chain +=
      lesser(stall, excess(history->chain_depth, running->chain_depths[index]) + latency_of(profiler));
  if (change == running->changes[index]) dependence->stride = change;
  dependence->surprises += change != dependence->stride;
}

void note_iteration_end(struct profiler *profiler, struct running_loop *running) {
  if (!is_sampled(profiler, running)) return;
  struct loop_profile *profile = &profiler->profile.loops.items[running->profile];
  if (!profile->registers) profile->registers = allocate(REGISTER_COUNT, sizeof *profile->registers);
  profile->sampled_iterations++;
  profile->sampled_instructions += profiler->position - iteration_start(running, 0);
  if (running->serial_position) profile->serial_instructions += profiler->position - running->serial_position;
  uint64_t carried = running->read_registers & profiler->setup.code->loops.items[profile->loop].written_registers;
  for (; carried; carried &= carried - 1) note_register(profiler, running, (unsigned)__builtin_ctzll(carried));
}

void note_iteration_start(struct profiler *profiler, struct running_loop *running) {
  uint32_t loop = profiler->profile.loops.items[running->profile].loop;
  const uint64_t *values = hart_get_state(profiler->core)->registers;
  for (uint64_t left = profiler->setup.code->loops.items[loop].written_registers; left; left &= left - 1) {
    unsigned index = (unsigned)__builtin_ctzll(left);
    running->changes[index] = values[index] - running->values[index];
    running->values[index] = values[index];
    running->chain_depths[index] = profiler->registers[index].chain_depth;
  }
  running->read_registers = running->serial_position = running->lines[0] = running->lines[1] = 0;
}
