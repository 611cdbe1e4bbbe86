// The function that serves each request of ioctl.h. Each is called with the lock held.
#pragma once

#include "sw/driver/state.h"

// X(request, its struct, function, manner). The manners are in ioctl.c.
#define DRIVER_REQUESTS(X)                                                                 \
  X(GPUVP_DESCRIBE_DEVICE, gpuvp_device_request, describe_device, ANSWERS | DESPITE_FAULT) \
  X(GPUVP_DESCRIBE_MEMORY, gpuvp_memory_request, describe_memory, ANSWERS)                 \
  X(GPUVP_ALLOCATE, gpuvp_allocate_request, allocate, ANSWERS | ALONE)                     \
  X(GPUVP_FREE, gpuvp_free_request, free, ALONE)                                           \
  X(GPUVP_REGISTER_HOST, gpuvp_register_request, register_host, ALONE)                     \
  X(GPUVP_UNREGISTER_HOST, gpuvp_unregister_request, unregister_host, ANSWERS | ALONE)     \
  X(GPUVP_LOAD_IMAGE, gpuvp_load_request, load_image, ALONE)                               \
  X(GPUVP_COPY, gpuvp_copy_request, copy, ALONE | DESPITE_FAULT)                           \
  X(GPUVP_FILL, gpuvp_fill_request, fill, ALONE)                                           \
  X(GPUVP_LAUNCH, gpuvp_launch_request, launch, ALONE)                                     \
  X(GPUVP_TIMESTAMP, gpuvp_timestamp_request, timestamp, ANSWERS | ALONE)                  \
  X(GPUVP_CREATE_STREAM, gpuvp_stream_request, create_stream, ANSWERS | ALONE)             \
  X(GPUVP_DESTROY_STREAM, gpuvp_stream_request, destroy_stream, ALONE)                     \
  X(GPUVP_FOLLOW, gpuvp_fence_request, follow, ALONE)                                      \
  X(GPUVP_HOLD, gpuvp_fence_request, hold, ANSWERS | ALONE)                                \
  X(GPUVP_RELEASE, gpuvp_fence_request, release, 0)                                        \
  X(GPUVP_ALLOCATE_MANAGED, gpuvp_managed_request, allocate_managed, ANSWERS | ALONE)      \
  X(GPUVP_PREFETCH, gpuvp_prefetch_request, prefetch, ALONE)                               \
  X(GPUVP_ADVISE, gpuvp_advise_request, advise, ALONE)                                     \
  X(GPUVP_DESCRIBE_MANAGED, gpuvp_managed_range_request, describe_managed, ANSWERS)        \
  X(GPUVP_MAP_FILE, gpuvp_file_request, map_file, ANSWERS | ALONE)                         \
  X(GPUVP_FLUSH_FILE, gpuvp_file_request, flush_file, ALONE | DESPITE_FAULT)               \
  X(GPUVP_UNMAP_FILE, gpuvp_file_request, unmap_file, ALONE | DESPITE_FAULT)               \
  X(GPUVP_REMAP_FILE, gpuvp_file_request, remap_file, ALONE)                               \
  X(GPUVP_WAIT, gpuvp_wait_request, wait, 0)

#define DECLARE_REQUEST(number, type, function, manner) \
  enum gpuvp_status driver_##function(struct gpuvp_context *context, struct type *request);
DRIVER_REQUESTS(DECLARE_REQUEST)
#undef DECLARE_REQUEST
