// What the firmware asks of the simulator, through semihosting.
#pragma once

#include "models/registers/semihosting.h"
#include "sw/firmware/support.h"

#define STATUS_PLATFORM_ERROR 125

#define SEMIHOST(operation, ...) semihosting_trap(SEMIHOSTING_##operation, (const uint64_t[]){__VA_ARGS__})

// Writes a line to stderr. The format may hold %s, %lu and %lx.
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
_Noreturn void end_run(int status);
// For a run that could not start.
_Noreturn void refuse_run(void);
