// Finds what each kernel needs from an SM by reading the linked code, so that libm counts as the program's own does.
#pragma once

#include "sw/toolchain/device_link/program.h"

struct machine_code;

// `text` holds the code that lies at `address`.
struct machine_code *machine_code_create(const char *text, uint64_t address, uint64_t thread_local_bytes);
// In order of address.
void machine_code_add_function(struct machine_code *code, const char *name, uint64_t address, uint64_t bytes);
// Fills in the flags, registers and stack of every kernel, whose entry addresses are known.
bool machine_code_measure(struct machine_code *code, struct program *program);
