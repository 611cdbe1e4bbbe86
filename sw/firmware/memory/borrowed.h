// Pages that the GPU's driver lends a process, for managed memory. They lie in no area, and stay the driver's.
#pragma once

#include "sw/firmware/memory/address_space.h"

// False if memory is short, or the process has a page of its own there.
bool space_borrow(struct address_space *space, uint64_t address, uint8_t *frames, uint64_t bytes, bool writable);
void space_return(struct address_space *space, uint64_t start, uint64_t end);
