// Linux's system calls. Each file of this folder serves one family, and lists it in a table by call number.
//
// A call is a function of up to six 64-bit integers that returns a `long`: its result, or a negated errno.
#pragma once

#include <asm/unistd.h>
#include <linux/errno.h>

#include "sw/firmware/memory/paging.h"
#include "sw/firmware/process/process.h"

typedef void (*system_call)(void);
#define SERVED_BY(name, function) [__NR_##name] = (system_call)(function)
#define SERVED(name) SERVED_BY(name, sys_##name)

extern const system_call file_calls[SYSTEM_CALL_LIMIT], path_calls[SYSTEM_CALL_LIMIT], memory_calls[SYSTEM_CALL_LIMIT],
    thread_calls[SYSTEM_CALL_LIMIT], signal_calls[SYSTEM_CALL_LIMIT], time_calls[SYSTEM_CALL_LIMIT],
    information_calls[SYSTEM_CALL_LIMIT];

void serve_system_call(struct user_registers *registers);

// For a call that has nothing to do here.
long succeed(void);
// Tells the user, once for each process, that the call is missing. Returns -ENOSYS.
long unsupported(uint64_t number);

static inline int copy_in(void *destination, uint64_t source, size_t bytes) {
  return user_read(&this_process()->space, destination, source, bytes);
}

static inline int copy_out(uint64_t destination, const void *source, size_t bytes) {
  return user_write(&this_process()->space, destination, source, bytes);
}

static inline struct file *file_at(uint64_t descriptor) {
  return descriptor_file(&this_process()->descriptors, (uint32_t)descriptor);
}

// file_calls.c: as a `struct stat`.
long copy_out_status(uint64_t destination, const struct file_status *status);

// time_calls.c: reads a `struct timespec` as the time since reset at which a wait ends. Address 0 gives NEVER.
long copy_in_duration(uint64_t *deadline_ns, uint64_t source);
long copy_in_time(uint64_t *deadline_ns, uint64_t source, uint64_t clock);
