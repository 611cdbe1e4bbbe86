// Physical memory protection, with a grain of one page. After reset, entry 0 allows everything, so software that
// knows nothing of PMP can still enter S and U mode.
#pragma once

#include "models/hart/mmu.h"

void pmp_reset(struct hart_state *state);
bool pmp_allows(const struct hart_state *state, enum hart_privilege privilege, enum access_kind kind, uint64_t address);

// Entries past HART_PMP_ENTRIES read as zero. A configuration register holds eight entries, from `first`.
uint64_t pmp_read_configuration(const struct hart_state *state, unsigned first);
void pmp_write_configuration(struct hart_state *state, unsigned first, uint64_t value);
uint64_t pmp_read_address(const struct hart_state *state, unsigned entry);
void pmp_write_address(struct hart_state *state, unsigned entry, uint64_t value);
