#include "models/sm/ordered.h"

// The baseline: the operation travels to its line's bank, whose atomic unit orders and performs it.
static void send_to_bank(struct sm *sm, struct message *message, uint64_t cycle) {
  message_send(&sm->ring, message, cycle);
}

static const struct atomics_scheme atomics_in_l2 = {"l2", send_to_bank};

const struct atomics_scheme *atomics_scheme_at(uint32_t index) {
  static const struct atomics_scheme *const schemes[] = {&atomics_in_l2};
  return index < sizeof schemes / sizeof(schemes[0]) ? schemes[index] : NULL;
}

const char *atomics_scheme_name(uint32_t index) {
  return atomics_scheme_at(index) ? atomics_scheme_at(index)->name : NULL;
}
