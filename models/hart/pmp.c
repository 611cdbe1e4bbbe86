#include "models/hart/pmp.h"

enum {
  PMP_READ = 1 << ACCESS_LOAD,
  PMP_WRITE = 1 << ACCESS_STORE,
  PMP_EXECUTE = 1 << ACCESS_FETCH,
  PMP_MATCH = 3 << 3,
  PMP_OFF = 0 << 3,
  PMP_TOP_OF_RANGE = 1 << 3,
  PMP_FOUR_BYTES = 2 << 3,
  PMP_POWER_OF_TWO = 3 << 3,
  PMP_LOCKED = 1 << 7,
};

// The address registers count in units of four bytes.
#define GRAIN_MASK (HART_PAGE_BYTES / 4 - 1)
#define ADDRESS_MASK ((UINT64_C(1) << 54) - 1)

void pmp_reset(struct hart_state *state) {
  state->pmpcfg[0] = PMP_POWER_OF_TWO | PMP_READ | PMP_WRITE | PMP_EXECUTE;
  state->pmpaddr[0] = ADDRESS_MASK;
}

static bool matches(const struct hart_state *state, unsigned entry, uint64_t word) {
  uint64_t address = pmp_read_address(state, entry);
  switch (state->pmpcfg[entry] & PMP_MATCH) {
  case PMP_OFF: return false;
  case PMP_TOP_OF_RANGE: return word < address && (entry == 0 || word >= (state->pmpaddr[entry - 1] & ~GRAIN_MASK));
  default: return (word ^ address) <= (address ^ (address + 1));
  }
}

bool pmp_allows(const struct hart_state *state, enum hart_privilege privilege, enum access_kind kind,
                uint64_t address) {
  bool machine = privilege == PRIVILEGE_MACHINE;
  for (unsigned entry = 0; entry < HART_PMP_ENTRIES; entry++) {
    uint8_t configuration = state->pmpcfg[entry];
    if (matches(state, entry, address / 4)) {
      return (machine && !(configuration & PMP_LOCKED)) || (configuration >> kind & 1);
    }
  }
  return machine;
}

uint64_t pmp_read_configuration(const struct hart_state *state, unsigned first) {
  uint64_t value = 0;
  for (unsigned byte = 0; byte < 8 && first + byte < HART_PMP_ENTRIES; byte++) {
    value |= (uint64_t)state->pmpcfg[first + byte] << 8 * byte;
  }
  return value;
}

void pmp_write_configuration(struct hart_state *state, unsigned first, uint64_t value) {
  for (unsigned entry = first; entry < first + 8 && entry < HART_PMP_ENTRIES; entry++, value >>= 8) {
    uint8_t wanted = value & (PMP_READ | PMP_WRITE | PMP_EXECUTE | PMP_MATCH | PMP_LOCKED);
    if (!(wanted & PMP_READ)) wanted &= (uint8_t)~PMP_WRITE;
    if ((wanted & PMP_MATCH) == PMP_FOUR_BYTES) wanted |= PMP_POWER_OF_TWO;
    if (!(state->pmpcfg[entry] & PMP_LOCKED)) state->pmpcfg[entry] = wanted;
  }
}

uint64_t pmp_read_address(const struct hart_state *state, unsigned entry) {
  if (entry >= HART_PMP_ENTRIES) return 0;
  bool power_of_two = (state->pmpcfg[entry] & PMP_MATCH) == PMP_POWER_OF_TWO;
  return power_of_two ? state->pmpaddr[entry] | GRAIN_MASK >> 1 : state->pmpaddr[entry] & ~GRAIN_MASK;
}

void pmp_write_address(struct hart_state *state, unsigned entry, uint64_t value) {
  if (entry >= HART_PMP_ENTRIES || state->pmpcfg[entry] & PMP_LOCKED) return;
  bool bounds_locked_range = entry + 1 < HART_PMP_ENTRIES &&
                             (state->pmpcfg[entry + 1] & (PMP_LOCKED | PMP_MATCH)) == (PMP_LOCKED | PMP_TOP_OF_RANGE);
  if (!bounds_locked_range) state->pmpaddr[entry] = value & ADDRESS_MASK;
}
