// The NVMe controller and the page cache over it, which start when a program first opens a file.
#pragma once

#include "sw/driver/page_cache.h"
#include "sw/firmware/files/file.h"

// Starts it if need be, and so may sleep. NULL if it cannot start.
struct page_cache *storage_cache(void);
// For a transfer that answered -EINPROGRESS: sleeps until it may be worth repeating.
void storage_wait(void);
// For an allocation that failed: sleeps until it may be worth repeating. False if it never will be.
bool storage_make_room(void);
// What the page cache would give up.
uint64_t storage_reclaimable_bytes(void);

// At the end of the run: writes what is left, and shuts the controller down.
void storage_stop(void);

// The GPU driver's services of the same names.
struct cached_file *storage_open_file(void *system, void *process, int32_t descriptor, uint64_t bytes, bool writable);
void storage_file_changed(void *system, struct cached_file *file);
void storage_close_file(void *system, struct cached_file *file, bool lost_changes);
