#include "models/plic/plic.h"

enum { PRIORITY_MASK = 7 };

void plic_init(struct plic *plic, uint32_t cores) { *plic = (struct plic){.contexts = 2 * cores}; }

static uint64_t bit(uint64_t source) { return source && source < PLIC_SOURCES ? UINT64_C(1) << source : 0; }

// A request stays pending even if its line falls. Its source can make no other until this one is completed.
static void take_requests(struct plic *plic) { plic->pending |= plic->lines & ~plic->claimed; }

void plic_set_line(struct plic *plic, unsigned source, bool high) {
  plic->lines = high ? plic->lines | bit(source) : plic->lines & ~bit(source);
  take_requests(plic);
}

// The most urgent source that waits for a context, the lowest of equals; or 0, whose priority is 0.
static unsigned best_source(const struct plic *plic, uint64_t context) {
  unsigned best = 0;
  for (uint64_t waiting = plic->pending & plic->enabled[context]; waiting; waiting &= waiting - 1) {
    unsigned source = (unsigned)__builtin_ctzll(waiting);
    if (plic->priority[source] > plic->priority[best]) best = source;
  }
  return best;
}

bool plic_interrupts(const struct plic *plic, uint32_t context) {
  return plic->priority[best_source(plic, context)] > plic->threshold[context];
}

enum register_kind { ABSENT, PRIORITY, PENDING, ENABLE, THRESHOLD, CLAIM };

struct place {
  enum register_kind kind;
  uint64_t context;
  uint64_t word;  // within the register's array
};

static struct place locate(const struct plic *plic, uint64_t offset) {
  struct place place = {ABSENT, 0, offset % PLIC_ENABLE_STRIDE / 4};
  if (offset < PLIC_PENDING) {
    place = (struct place){PRIORITY, 0, offset / 4};
  } else if (offset < PLIC_PENDING + PLIC_ENABLE_STRIDE) {
    place.kind = PENDING;
  } else if (offset >= PLIC_THRESHOLD) {
    place.context = (offset - PLIC_THRESHOLD) / PLIC_CONTEXT_STRIDE;
    if (offset % PLIC_CONTEXT_STRIDE == PLIC_THRESHOLD % PLIC_CONTEXT_STRIDE) place.kind = THRESHOLD;
    if (offset % PLIC_CONTEXT_STRIDE == PLIC_CLAIM % PLIC_CONTEXT_STRIDE) place.kind = CLAIM;
  } else if (offset >= PLIC_ENABLE) {
    place.kind = ENABLE;
    place.context = (offset - PLIC_ENABLE) / PLIC_ENABLE_STRIDE;
  }
  if (offset % 4 || place.context >= plic->contexts) place.kind = ABSENT;
  return place;
}

static uint64_t word_mask(uint64_t word) { return word < 2 ? (uint64_t)UINT32_MAX << 32 * word : 0; }
static uint32_t word_of(uint64_t mask, uint64_t word) { return (uint32_t)((mask & word_mask(word)) >> word % 2 * 32); }

static uint32_t claim(struct plic *plic, uint64_t context) {
  unsigned source = best_source(plic, context);
  plic->pending &= ~bit(source);
  plic->claimed |= bit(source);
  return source;
}

bool plic_read(struct plic *plic, uint64_t offset, uint32_t *value) {
  struct place place = locate(plic, offset);
  switch (place.kind) {
  case PRIORITY: *value = bit(place.word) ? plic->priority[place.word] : 0; return true;
  case PENDING: *value = word_of(plic->pending, place.word); return true;
  case ENABLE: *value = word_of(plic->enabled[place.context], place.word); return true;
  case THRESHOLD: *value = plic->threshold[place.context]; return true;
  case CLAIM: *value = claim(plic, place.context); return true;
  default: return false;
  }
}

bool plic_write(struct plic *plic, uint64_t offset, uint32_t value) {
  struct place place = locate(plic, offset);
  uint64_t writable = word_mask(place.word) & ~UINT64_C(1);
  switch (place.kind) {
  case PRIORITY:
    if (bit(place.word)) plic->priority[place.word] = value & PRIORITY_MASK;
    return true;
  case PENDING: return true;
  case ENABLE:
    plic->enabled[place.context] &= ~writable;
    plic->enabled[place.context] |= (uint64_t)value << place.word % 2 * 32 & writable;
    return true;
  case THRESHOLD: plic->threshold[place.context] = value & PRIORITY_MASK; return true;
  case CLAIM:
    plic->claimed &= ~(bit(value) & plic->enabled[place.context]);
    take_requests(plic);
    return true;
  default: return false;
  }
}
