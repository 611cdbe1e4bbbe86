// Decodes the host's accesses to the registers of models/registers/gpu.h, 32 bits at a time.
#pragma once

#include "models/command_processor/command_processor.h"

enum register_access { REGISTER_ABSENT, REGISTER_READ_ONLY, REGISTER_WRITABLE };
enum register_access gpu_register_access(const struct command_processor *processor, uint64_t offset);

// The offset must allow the access, and `cycle` is when that reaches the GPU. Reads have no side effects.
uint32_t gpu_register_read(const struct command_processor *processor, uint64_t offset, uint64_t cycle);
void gpu_register_write(struct command_processor *processor, uint64_t offset, uint32_t value, uint64_t cycle);
