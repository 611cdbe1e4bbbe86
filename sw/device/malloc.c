// malloc and new for kernels. No thread ever waits for another: each takes a place from a shared cursor,
// so those that allocate together get blocks side by side, and searches the bitmap only if that place is taken.
#include "models/registers/kernel_abi.h"
#include "sw/device/heap_blocks.h"

static uint64_t read_latest(const uint64_t *word) {
  uint64_t value;
  __asm__ volatile(".insn i %2, 3, %0, 0(%1)" : "=r"(value) : "r"(word), "i"(KERNEL_OPCODE_VOLATILE_LOAD) : "memory");
  return value;
}

// Takes all the granules or none.
static bool claim(uint64_t first, uint64_t end) {
  for (uint64_t at = first; at < end; at = start_of_next_word(at)) {
    uint64_t wanted = bits_of(at, end), held = ATOMIC(or, word_of(at), wanted) & wanted;
    if (!held) continue;
    if (held != wanted) ATOMIC(and, word_of(at), ~(wanted & ~held));
    release(first, at);
    return false;
  }
  return true;
}

// The first place from `first` on, and before `limit`, where so many granules look free. `limit` if there is none.
static uint64_t find_room(uint64_t first, uint64_t limit, uint64_t count) {
  for (uint64_t at = first; first < limit && at < first + count;) {
    uint64_t word = read_latest(word_of(at)), taken = word & bits_of(at, first + count);
    if (word == UINT64_MAX) taken = word;
    at = taken ? first = start_of_next_word(at) - (uint64_t)__builtin_clzll(taken) : start_of_next_word(at);
  }
  return first < limit ? first : limit;
}

static bool claim_between(uint64_t *first, uint64_t limit, uint64_t count) {
  for (; (*first = find_room(*first, limit, count)) < limit; ++*first) {
    if (claim(*first, *first + count)) return true;
  }
  return false;
}

static bool place(uint64_t *first, uint64_t count) {
  struct device_heap *heap = &__gpuvp_heap;
  uint64_t places = heap->granules - count + 1, start = *first = ATOMIC(add, &heap->cursor, count) % heap->granules;
  if (start < places && (claim(start, start + count) || claim_between(first, places, count))) return true;
  *first = 0;
  return claim_between(first, places, count);
}

// The device linker knows that a kernel allocates by its call of this.
__attribute__((noinline)) void *malloc(size_t bytes) {
  struct device_heap *heap = &__gpuvp_heap;
  uint64_t count = bytes / HEAP_GRANULE_BYTES + (bytes % HEAP_GRANULE_BYTES != 0) + 1, first;
  if (count > heap->granules) return NULL;
  if (ATOMIC(add, &heap->taken_granules, count) + count > heap->granules || !place(&first, count)) {
    give_back(count);
    return NULL;
  }
  struct header *header = (struct header *)heap->address + first;
  header->granules = count;
  header->seal = seal_of(header);
  return header + 1;
}

// The optimiser makes this of a malloc and a memset.
void *calloc(size_t count, size_t size) {
  uint64_t *words = malloc(count * size);
  for (size_t i = 0; words && i * sizeof *words < count * size; i++) words[i] = 0;
  return words;
}

// operator new and new[], by their mangled names. As in CUDA, new gives NULL and does not throw.
void *_Znwm(size_t bytes) { return malloc(bytes); }
void *_Znam(size_t bytes) { return malloc(bytes); }
