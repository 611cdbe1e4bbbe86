// Copies, fills and the loading of images. The GPU's copy engines move the bytes, straight from and to the process's
// own pages.
#include "sw/driver/host_memory.h"
#include "sw/driver/memory.h"
#include "sw/driver/requests.h"

struct host_copy {
  uint64_t gpu_address;
  uint64_t host_address;
  uint64_t bytes;
  bool to_host;
};

// Queues the batch, and takes it off the front of the copy.
static void queue_batch(struct command_queue *queue, struct host_copy *copy, const struct host_batch *batch) {
  for (uint32_t i = 0; i < batch->count; i++) {
    uint64_t bus_address = batch->runs[i].start, bytes = batch->runs[i].end - bus_address;
    if (copy->to_host) {
      driver_queue_copy(queue, GPU_SPACE_HOST, bus_address, GPU_SPACE_VIRTUAL, copy->gpu_address, bytes);
    } else {
      driver_queue_copy(queue, GPU_SPACE_VIRTUAL, copy->gpu_address, GPU_SPACE_HOST, bus_address, bytes);
    }
    copy->gpu_address += bytes;
  }
  copy->host_address += batch->bytes;
  copy->bytes -= batch->bytes;
}

static enum gpuvp_status copy_with_host(struct gpuvp_context *context, struct command_queue *queue,
                                        struct host_copy copy) {
  struct host_batch batch;
  bool registered = driver_ranges_hold(&context->registered, copy.host_address, copy.bytes);
  while (copy.bytes) {
    if (registered) {
      driver_host_look_up(context, &batch, copy.host_address, copy.bytes);
      queue_batch(queue, &copy, &batch);
      continue;
    }
    driver_host_pin(context, &batch, copy.host_address, copy.bytes, copy.to_host);
    if (!batch.bytes) return GPUVP_INVALID_VALUE;
    queue_batch(queue, &copy, &batch);
    bool done = driver_queue_drain(queue);
    driver_host_unpin(context, &batch);
    if (!done) return queue->fault;
  }
  return GPUVP_OK;
}

static enum gpuvp_status start_copy(struct gpuvp_context *context, struct command_queue *queue,
                                    const struct gpuvp_copy_request *request) {
  uint64_t destination = request->destination, source = request->source, bytes = request->bytes;
  bool to_gpu = driver_is_gpu_address(destination), from_gpu = driver_is_gpu_address(source);
  if (!bytes || (!to_gpu && !from_gpu)) return GPUVP_INVALID_VALUE;
  if (to_gpu && !driver_ranges_hold(&context->allocations, destination, bytes)) return GPUVP_INVALID_VALUE;
  if (from_gpu && !driver_ranges_hold(&context->allocations, source, bytes)) return GPUVP_INVALID_VALUE;
  if (!from_gpu) return copy_with_host(context, queue, (struct host_copy){destination, source, bytes, false});
  if (!to_gpu) return copy_with_host(context, queue, (struct host_copy){source, destination, bytes, true});
  driver_queue_copy(queue, GPU_SPACE_VIRTUAL, destination, GPU_SPACE_VIRTUAL, source, bytes);
  return GPUVP_OK;
}

enum gpuvp_status driver_copy(struct gpuvp_context *context, struct gpuvp_copy_request *request) {
  if (request->flags & ~(GPUVP_COPY_WAIT | GPUVP_COPY_AFTER_FAULT)) return GPUVP_UNSUPPORTED;
  struct command_queue *queue = driver_context_queue(context, request->queue);
  if (!queue) return GPUVP_INVALID_VALUE;
  if (queue->fault && !(request->flags & GPUVP_COPY_AFTER_FAULT)) return queue->fault;
  if (queue->stopped) driver_queue_restart(queue);

  enum gpuvp_status status = start_copy(context, queue, request);
  if (!status && request->flags & GPUVP_COPY_WAIT) driver_queue_drain(queue);
  return queue->stopped ? queue->fault : status;
}

enum gpuvp_status driver_fill(struct gpuvp_context *context, struct gpuvp_fill_request *request) {
  struct command_queue *queue = driver_context_queue(context, request->queue);
  bool on_gpu = driver_is_gpu_address(request->destination);
  const struct range_set *ranges = on_gpu ? &context->allocations : &context->registered;
  if (!queue || !request->bytes || !driver_ranges_hold(ranges, request->destination, request->bytes)) {
    return GPUVP_INVALID_VALUE;
  }
  driver_queue_fill(queue, GPU_SPACE_VIRTUAL, request->destination, request->bytes, request->pattern);
  return GPUVP_OK;
}

enum gpuvp_status driver_load_image(struct gpuvp_context *context, struct gpuvp_load_request *request) {
  uint64_t address = request->address, bytes = request->memory_bytes, source_bytes = request->source_bytes;
  struct range image = {GPUVP_IMAGE_START, GPUVP_IMAGE_END}, segment = {address, address + bytes};
  if (!bytes || source_bytes > bytes || !range_holds(image, address, bytes)) return GPUVP_INVALID_VALUE;
  if (driver_ranges_overlap(&context->allocations, segment)) return GPUVP_INVALID_VALUE;
  if (!driver_memory_add(context, segment)) return GPUVP_OUT_OF_MEMORY;
  if (source_bytes < bytes) {
    driver_queue_fill(&context->queue, GPU_SPACE_VIRTUAL, address + source_bytes, bytes - source_bytes, 0);
  }
  return copy_with_host(context, &context->queue, (struct host_copy){address, request->source, source_bytes, false});
}
