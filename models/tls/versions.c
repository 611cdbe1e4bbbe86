// Memory as a thread sees it. The write buffers hold real bytes.
//
// A load takes each byte from the nearest version: the thread's own, an earlier thread's, or memory. It records the
// bytes that were not its own. A store to a byte that a later thread has recorded squashes that thread.
#include <string.h>

#include "models/tls/region.h"

// Up to eight bytes within a line.
struct piece {
  uint64_t line_address;
  uint8_t *line_memory;
  unsigned offset, bytes;
  uint64_t mask;
};

static struct piece piece_at(uint64_t address, uint8_t *memory, unsigned bytes) {
  unsigned offset = address % HOST_LINE_BYTES;
  bytes = (unsigned)lesser(bytes, HOST_LINE_BYTES - offset);
  return (struct piece){address - offset, memory - offset, offset, bytes, ((UINT64_C(1) << bytes) - 1) << offset};
}

static void detect_violation(struct thread *thread, struct piece piece) {
  struct region *region = thread->region;
  if (!region->setup->parameters.detects_violations) return;
  uint64_t exposed = piece.mask;
  for (uint32_t age = region_age(region, thread) + 1; exposed && age < region->living; age++) {
    const struct thread *later_thread = region_thread(region, age);
    const struct buffered_line *read = line_buffer_find(&later_thread->reads, piece.line_address);
    if (read && read->mask & exposed) {
      region->counters->violations++;
      region_squash(region, age, thread->hart->cycle + region->setup->parameters.communication_cycles);
      return;
    }
    // Those after it depend on its version.
    const struct buffered_line *written = line_buffer_find(&later_thread->writes, piece.line_address);
    if (written) exposed &= ~written->mask;
  }
}

static void store(struct thread *thread, struct piece piece, const uint8_t *data) {
  uint8_t *line_bytes = piece.line_memory;
  if (!thread->is_safe) {
    struct buffered_line *line = line_buffer_take(&thread->writes, piece.line_address);
    line->memory = piece.line_memory;
    line->mask |= piece.mask;
    line_bytes = line->bytes;
    thread->hart->buffered_cycles = 1;
  }
  memcpy(line_bytes + piece.offset, data, piece.bytes);
  detect_violation(thread, piece);
}

// Returns the bytes that are still wanted.
static uint64_t take_version(const struct thread *writer, struct piece piece, uint64_t wanted, uint8_t *data) {
  const struct buffered_line *line = line_buffer_find(&writer->writes, piece.line_address);
  if (!line) return wanted;
  for (uint64_t left = wanted & line->mask; left; left &= left - 1) {
    unsigned offset = (unsigned)__builtin_ctzll(left);
    data[offset - piece.offset] = line->bytes[offset];
  }
  return wanted & ~line->mask;
}

static void load(struct thread *thread, struct piece piece, uint8_t *data) {
  const struct region *region = thread->region;
  memcpy(data, piece.line_memory + piece.offset, piece.bytes);
  if (thread->is_safe) return;
  uint64_t foreign = take_version(thread, piece, piece.mask, data), wanted = foreign;
  if (foreign) line_buffer_take(&thread->reads, piece.line_address)->mask |= foreign;
  for (uint32_t age = region_age(region, thread); wanted && age-- > 0;) {
    wanted = take_version(region_thread(region, age), piece, wanted, data);
  }
  if (!wanted) thread->hart->buffered_cycles = foreign ? (uint32_t)region->setup->parameters.communication_cycles : 1;
}

// Those of the save's eight that the access touches.
static uint8_t bytes_touched(const struct save *save, uint64_t address, unsigned bytes) {
  uint64_t mask = (UINT64_C(1) << bytes) - 1;
  if (address - save->address < sizeof(uint64_t)) return (uint8_t)(mask << (address - save->address));
  return save->address - address < bytes ? (uint8_t)(mask >> (save->address - address)) : 0;
}

static void note_saves(struct thread *thread, uint64_t address, unsigned bytes, bool writes) {
  for (uint32_t i = thread->save_count; i-- > 0;) {
    struct save *save = &thread->saves[i];
    uint8_t touched = bytes_touched(save, address, bytes) & save->live_bytes;
    if (!touched) continue;
    if (writes) {
      save->live_bytes &= (uint8_t)~touched;
      if (!save->live_bytes) *save = thread->saves[--thread->save_count];
    } else if (touched == UINT8_MAX && save->index == thread->restored_register) {
      thread->restored = save;
    } else {
      thread->is_doomed = true;
    }
  }
  unsigned index = thread->saved_register;
  if (!index) return;
  thread->is_doomed |= address % sizeof(uint64_t) != 0;
  thread->saves[thread->save_count++] = (struct save){address, thread->hart->state.registers[index], (uint8_t)index,
                                                      thread->accumulations[index], UINT8_MAX};
}

void thread_access(void *context, uint64_t address, uint8_t *memory, void *data, unsigned bytes, bool writes) {
  struct thread *thread = context;
  if (!thread->is_safe && !(thread->is_doomed && thread->saved_register)) note_saves(thread, address, bytes, writes);
  for (unsigned done = 0; done < bytes;) {
    const struct piece piece = piece_at(address + done, memory + done, bytes - done);
    if (writes) {
      store(thread, piece, (uint8_t *)data + done);
    } else {
      load(thread, piece, (uint8_t *)data + done);
    }
    done += piece.bytes;
  }
}

static void correct_save(struct thread *thread, const struct save *save) {
  uint64_t value =
      accumulation_combine(save->accumulation, thread->region->committed.values[save->index], save->partial);
  unsigned offset = save->address % HOST_LINE_BYTES;
  struct buffered_line *line = line_buffer_find(&thread->writes, save->address - offset);
  for (unsigned i = 0; i < sizeof value; i++) {
    if (save->live_bytes >> i & 1) line->bytes[offset + i] = (uint8_t)(value >> 8 * i);
  }
  detect_violation(thread, (struct piece){line->address, .mask = (uint64_t)save->live_bytes << offset});
}

// A line a cycle goes to the core's cache.
void thread_drain(struct thread *thread) {
  struct hart *hart = thread->hart;
  for (uint32_t i = 0; i < thread->save_count; i++) correct_save(thread, &thread->saves[i]);
  for (const struct buffered_line *line = thread->writes.lines; line != thread->writes.lines + thread->writes.count;
       line++) {
    for (uint64_t left = line->mask; left; left &= left - 1) {
      line->memory[__builtin_ctzll(left)] = line->bytes[__builtin_ctzll(left)];
    }
    if (hart->timed)
      hart->cycle = host_caches_access(hart->pipeline.caches, hart->cycle, line->address, true).issue_cycle;
    hart->cycle++;
  }
  line_buffer_empty(&thread->writes);
  line_buffer_empty(&thread->reads);
}
