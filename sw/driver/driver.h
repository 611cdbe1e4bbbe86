// The GPU's driver, as the system that hosts it sees it: the services it needs, and its entry points.
//
// The driver is the C files of this folder. They are freestanding (they need memcpy and memset), use no floating
// point and have no globals, so they build into the firmware and into a native program alike.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "models/registers/driver_counters.h"
#include "models/registers/driver_options.h"

#define GPUVP_HOST_PAGE_BYTES UINT64_C(4096)
#define GPUVP_NO_DEADLINE UINT64_MAX

struct cached_file;

// Each service gets `system` back as its first argument. `process` is what gpuvp_driver_open was given.
// The driver holds the lock whenever it calls any service but `lock`.
struct gpuvp_services {
  void *system;

  // Offsets are those of models/registers/gpu.h. A write must not overtake earlier stores to DMA memory, nor may
  // later loads from DMA memory overtake a read.
  uint32_t (*read_register)(void *system, uint32_t offset);
  void (*write_register)(void *system, uint32_t offset, uint32_t value);

  // The driver's own memory, zeroed; NULL if there is none. Most requests are for under 100 bytes.
  void *(*allocate)(void *system, size_t bytes);
  void (*release)(void *system, void *memory, size_t bytes);

  // Whole pages that the GPU can reach, zeroed and contiguous on the bus; NULL if there are none.
  void *(*allocate_dma)(void *system, size_t bytes, uint64_t *bus_address);
  void (*release_dma)(void *system, void *memory, size_t bytes);

  // Pins the start of a range of the process's memory, faulting it in if need be. Returns how many of the bytes lie
  // contiguous from *bus_address: those in the first page at least, or 0 if that page is not mapped, or not
  // writable when it must be. Pins are counted for each page, and a pinned page stays even if the process unmaps it.
  uint64_t (*pin)(void *system, void *process, uint64_t address, uint64_t bytes, bool writable, uint64_t *bus_address);
  // Takes one pin from each page that the range touches. The range need not be that of one call of `pin`.
  void (*unpin)(void *system, uint64_t bus_address, uint64_t bytes);

  // False if the process's range is bad.
  bool (*copy_from_process)(void *system, void *process, void *destination, uint64_t source, size_t bytes);
  bool (*copy_to_process)(void *system, void *process, uint64_t destination, const void *source, size_t bytes);

  // One lock and one condition. gpuvp_driver_interrupt takes the lock too, so its holder must not be interrupted.
  void (*lock)(void *system);
  void (*unlock)(void *system);
  // Gives up the lock and sleeps, as one step, until `wake_all` or the deadline; then takes the lock again.
  // It may return early.
  void (*wait)(void *system, uint64_t deadline_ns);
  void (*wake_all)(void *system);
  uint64_t (*time_ns)(void *system);

  // The services from here on may be NULL.

  // Where to count a process's work, or with NULL the driver's own. They outlast the process. NULL if nobody asks.
  struct driver_counters *(*counters)(void *system, void *process);
  // A process's number, which the GPU tags its work with: below GPU_MAX_PROGRAMS, and no other process's.
  uint32_t (*program)(void *system, void *process);
  // A signal of the waveform has changed.
  void (*trace)(void *system, enum driver_signal signal, uint64_t value);
  // One line for the user, on why a process's access to an address failed.
  void (*report)(void *system, void *process, uint64_t address, const char *why);

  // Managed memory needs the next five, a release_dma that takes any pages on their own, and gpuvp_driver_host_fault.

  // Calls the function soon, on a thread that may sleep and that does not hold the lock. False if there is no thread to
  // be had; a system should keep one once it has had it. Never sleeps.
  bool (*run_in_background)(void *system, void (*function)(void *argument), void *argument);
  // Lets the process reach whole pages of DMA memory at an address, in place of any that it had there. False if memory
  // is short. Neither sleeps.
  bool (*map_in_process)(void *system, void *process, uint64_t address, void *memory, uint64_t bytes, bool writable);
  // Once this returns, no thread of the process reaches them. Holes are allowed.
  void (*unmap_from_process)(void *system, void *process, uint64_t address, uint64_t bytes);
  // As allocate_dma, but the pages may hold anything.
  void *(*allocate_uncleared_dma)(void *system, size_t bytes, uint64_t *bus_address);
  // How much DMA memory there is to be had.
  uint64_t (*free_memory_bytes)(void *system);

  // DRAGON needs those of managed memory, and the next three. All may sleep.

  // Makes the start of a file that the process has open a namespace and a file of page_cache.h, for one mapping alone:
  // `bytes` of it, or all if it is shorter. NULL if it cannot.
  struct cached_file *(*open_file)(void *system, void *process, int32_t descriptor, uint64_t bytes, bool writable);
  // A flush has ended, so what else has been cached of the file is out of date.
  void (*file_changed)(void *system, struct cached_file *file);
  // Its pages have been dropped. `lost_changes` tells of a failure that no request could report to the process.
  void (*close_file)(void *system, struct cached_file *file, bool lost_changes);
};

struct gpuvp_driver;
struct gpuvp_context;  // a process's address space on the GPU, with its memory and its work

// Finds the GPU and enables its interrupt. Never sleeps. Returns NULL if there is no GPU that this driver knows, or
// no memory. Call it at the first open, so that other programs never touch the GPU. Both structs are copied.
struct gpuvp_driver *gpuvp_driver_start(const struct gpuvp_services *services, const struct driver_options *options);
// Every context must have been closed.
void gpuvp_driver_stop(struct gpuvp_driver *driver);

// Call while the GPU's interrupt line is high. Never sleeps.
void gpuvp_driver_interrupt(struct gpuvp_driver *driver);

// For each open of GPUVP_DEVICE_PATH. May sleep. Returns NULL if every queue is taken or memory is short (EBUSY).
struct gpuvp_context *gpuvp_driver_open(struct gpuvp_driver *driver, void *process);
// Ends the context's work and frees all that it holds. May sleep. No ioctl on it may be under way.
void gpuvp_driver_close(struct gpuvp_context *context);

// Serves a request of sw/driver/ioctl.h; `argument` is an address in the process. May sleep.
// Returns an enum gpuvp_status, which is the system call's result as it stands.
int gpuvp_driver_ioctl(struct gpuvp_context *context, uint32_t request, uint64_t argument);

// For a process's page fault at an address where it has no memory of its own. May sleep. Returns GPUVP_OK if the access
// can be tried again, GPUVP_INVALID_VALUE if it is not to managed memory or not allowed, GPUVP_OUT_OF_MEMORY or
// GPUVP_FAULT_STORAGE. It must not be called from within a service: those fail on such an address instead.
int gpuvp_driver_host_fault(struct gpuvp_driver *driver, void *process, uint64_t address, bool writes);
