// Demand paging, and the firmware's access to a process's memory. `access` is one PROT_ flag.
#pragma once

#include "sw/firmware/memory/address_space.h"

enum fault { FAULT_NONE, FAULT_UNMAPPED, FAULT_FORBIDDEN, FAULT_FILE, FAULT_OUT_OF_MEMORY, FAULT_AWAITS_FILE };

// Makes the page allow the access, if its area does. May sleep, and never returns FAULT_AWAITS_FILE.
enum fault page_in(struct address_space *space, uint64_t address, unsigned access);

// Finds the start of a range in RAM, paging it in. Returns how many of its bytes are contiguous there, or a negated
// errno.
long user_span(struct address_space *space, uint64_t address, uint64_t bytes, unsigned access, uint8_t **span);

// These return 0 or a negated errno.
int user_read(struct address_space *space, void *destination, uint64_t source, size_t bytes);
int user_write(struct address_space *space, uint64_t destination, const void *source, size_t bytes);
int user_read_string(struct address_space *space, char *destination, uint64_t source, size_t capacity);
