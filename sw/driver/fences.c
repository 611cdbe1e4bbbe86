// The requests by which a program follows its work: timestamps, and waits.
#include "sw/driver/page_tables.h"
#include "sw/driver/requests.h"

enum gpuvp_status driver_timestamp(struct gpuvp_context *context, struct gpuvp_timestamp_request *request) {
  if (request->flags) return GPUVP_UNSUPPORTED;
  struct command_queue *queue = driver_context_queue(context, request->queue);
  if (!queue || request->address % sizeof(uint64_t)) return GPUVP_INVALID_VALUE;
  if (!driver_ranges_hold(&context->registered, request->address, sizeof(uint64_t))) return GPUVP_INVALID_VALUE;
  driver_queue_timestamp(queue, driver_page_tables_translate(context, request->address, sizeof(uint64_t)).start);
  request->fence = driver_queue_fence(queue);
  return GPUVP_OK;
}

enum gpuvp_status driver_wait(struct gpuvp_context *context, struct gpuvp_wait_request *request) {
  if (request->flags & ~GPUVP_WAIT_QUERY) return GPUVP_UNSUPPORTED;
  struct command_queue *queue = driver_context_queue(context, request->queue);
  if (!queue) return GPUVP_INVALID_VALUE;
  uint64_t fence = request->fence == GPUVP_FENCE_ALL_WORK ? driver_queue_fence(queue) : request->fence;
  if (fence > queue->signalled) return GPUVP_INVALID_VALUE;
  if (request->flags & GPUVP_WAIT_QUERY) return driver_queue_passed(queue, fence) ? GPUVP_OK : GPUVP_NOT_READY;
  return driver_queue_wait(queue, fence) ? GPUVP_OK : queue->fault;
}
