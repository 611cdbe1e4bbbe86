// Loads a static ELF program, and lays out its stack as Linux does.
#pragma once

#include "sw/firmware/process/process.h"

#define LOADER_OUT_OF_MEMORY "it does not fit in the host's memory (see host.memory.size)"

struct arguments {
  const char *text;  // each ended by a NUL
  uint64_t bytes, count;
};

// Returns what is wrong with the file, or NULL.
const char *load_program(struct process *process, struct file *image, const struct arguments *arguments,
                         struct user_registers *registers);
