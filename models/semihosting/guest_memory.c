// Checked access to the guest's RAM.
#include <errno.h>
#include <string.h>

#include "models/semihosting/state.h"

uint8_t *guest_bytes(const struct semihosting *state, uint64_t address, uint64_t bytes) {
  uint64_t offset = address - state->ram_base;
  return sparse_memory_holds(state->ram, offset, bytes) ? state->ram->bytes + offset : NULL;
}

const char *guest_string(const struct semihosting *state, uint64_t address) {
  const uint8_t *text = guest_bytes(state, address, 1);
  return text && memchr(text, 0, state->ram->size - (address - state->ram_base)) ? (const char *)text : NULL;
}

int guest_store(const struct semihosting *state, uint64_t address, const void *value, size_t bytes) {
  uint8_t *destination = guest_bytes(state, address, bytes);
  if (!destination) return -EFAULT;
  memcpy(destination, value, bytes);
  return 0;
}
