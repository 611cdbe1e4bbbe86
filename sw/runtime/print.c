#include "sw/runtime/print.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "sw/device/print_buffer.h"
#include "sw/runtime/image.h"
#include "sw/runtime/memory.h"
#include "sw/runtime/settings.h"

// The host's own record, since a faulty kernel can overwrite the GPU's.
static struct print_buffer buffer;
static atomic_bool due;

bool gpuvp_print_buffer_exists(void) { return buffer.address; }

void gpuvp_forget_prints(void) {
  buffer = (struct print_buffer){0};
  due = false;
}

static uint64_t used_bytes_address(void) {
  return gpuvp_image()->print_buffer_address + offsetof(struct print_buffer, used_bytes);
}

static cudaError_t create_buffer(void) {
  struct gpuvp_allocate_request allocation = {.bytes = gpuvp_limit(cudaLimitPrintfFifoSize)};
  cudaError_t error = gpuvp_request(GPUVP_ALLOCATE, &allocation);
  if (error) return error;
  buffer = (struct print_buffer){.address = allocation.address, .capacity_bytes = allocation.bytes};
  return gpuvp_upload(gpuvp_image()->print_buffer_address, &buffer, sizeof buffer);
}

cudaError_t gpuvp_launch_printing(struct gpuvp_launch_request *launch) {
  gpuvp_lock();
  cudaError_t error = buffer.address ? cudaSuccess : create_buffer();
  launch->flags |= GPUVP_LAUNCH_MARKED;
  if (!error) error = gpuvp_request(GPUVP_LAUNCH, launch);
  if (!error) due = true;
  gpuvp_unlock();
  return error;
}

static bool holds_complaint(const char *records, size_t bytes) {
  struct print_record record;
  for (size_t at = 0; at + sizeof record <= bytes; at += record.bytes) {
    memcpy(&record, records + at, sizeof record);
    if (!record.bytes) break;
    if (record.stream == PRINT_ERROR) return true;
  }
  return false;
}

static bool print_and_empty(void) {
  struct print_buffer now = buffer;
  if (!gpuvp_rescue(&now.used_bytes, used_bytes_address(), sizeof now.used_bytes) || !now.used_bytes) return false;
  size_t bytes = print_buffer_filled(&now);
  char *records = malloc(bytes);
  bool fetched = records && gpuvp_rescue(records, now.address, bytes);
  bool complained = fetched && holds_complaint(records, bytes);
  if (fetched) gpuvp_print_records(records, bytes, stdout, stderr);
  free(records);

  if (!fetched) {
    fputs("gpuvp: what kernels printed was lost, for lack of host memory\n", stderr);
  } else if (now.used_bytes > now.capacity_bytes) {
    fprintf(stderr,
            "gpuvp: kernels printed more than the buffer's %lu bytes, and the rest was lost; "
            "synchronise more often, or raise cudaLimitPrintfFifoSize\n",
            now.capacity_bytes);
  }
  gpuvp_upload(used_bytes_address(), &buffer.used_bytes, sizeof buffer.used_bytes);
  return complained;
}

static bool printing_goes_on(void) {
  struct gpuvp_wait_request query = {.flags = GPUVP_WAIT_QUERY | GPUVP_WAIT_MARKED};
  return gpuvp_request(GPUVP_WAIT, &query) == cudaErrorNotReady;
}

bool gpuvp_flush_prints(void) {
  if (!due) return false;
  gpuvp_lock();
  bool complained = !printing_goes_on() && atomic_exchange(&due, false) && print_and_empty();
  gpuvp_unlock();
  return complained;
}
