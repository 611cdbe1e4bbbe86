// How a program, and the rest of the driver, follow a context's work: fences, timestamps, waits and holds.
#include "sw/driver/page_tables.h"
#include "sw/driver/requests.h"

// For each channel, the position to wait for.
struct goal {
  uint64_t positions[GPU_MAX_QUEUES];
  uint32_t count;
};

uint64_t driver_stream_fence(struct gpuvp_context *context, struct command_queue *queue) {
  uint64_t channel = (uint64_t)(driver_channel(context, queue) - context->streams.channels);
  return channel << FENCE_CHANNEL_SHIFT | driver_queue_fence(queue);
}

// NULL if the fence was never handed out.
static struct command_queue *queue_of(const struct gpuvp_context *context, uint64_t fence) {
  if (fence_channel(fence) >= context->streams.channel_count) return NULL;
  struct command_queue *queue = context->streams.channels[fence_channel(fence)].queue;
  return fence_position(fence) <= queue->signalled ? queue : NULL;
}

bool driver_stream_passed(const struct gpuvp_context *context, uint64_t fence) {
  return driver_queue_passed(queue_of(context, fence), fence_position(fence));
}

uint64_t driver_stream_hold(struct gpuvp_context *context, struct command_queue *queue) {
  uint64_t fence = driver_stream_fence(context, queue);
  driver_queue_hold(queue, fence_position(fence));
  return fence;
}

void driver_stream_release(struct gpuvp_context *context, uint64_t fence) {
  driver_queue_release(queue_of(context, fence), fence_position(fence));
}

static void aim_at_nothing(const struct gpuvp_context *context, struct goal *goal) {
  goal->count = context->streams.channel_count;
  for (uint32_t i = 0; i < goal->count; i++) goal->positions[i] = 0;
}

static void aim_at_all_work(struct gpuvp_context *context, struct goal *goal) {
  goal->count = context->streams.channel_count;
  for (uint32_t i = 0; i < goal->count; i++)
    goal->positions[i] = driver_queue_fence(context->streams.channels[i].queue);
}

// Waiting for the default stream is waiting for the blocking streams too.
static bool aim_at_stream(struct gpuvp_context *context, struct goal *goal, uint32_t number) {
  const struct stream *stream = driver_stream(context, number);
  if (!stream) return false;
  const struct channel *channels = context->streams.channels, *own = &channels[stream->channel];
  bool ends_ring = number == 0 || own->latest_stream == number;
  goal->positions[stream->channel] = ends_ring ? driver_queue_fence(own->queue) : stream->end;
  for (uint32_t i = 1; number == 0 && i < goal->count; i++) {
    if (channels[i].has_blocking_work) goal->positions[i] = driver_queue_fence(channels[i].queue);
  }
  return true;
}

static void aim_at_marked_launches(struct gpuvp_context *context, struct goal *goal) {
  for (uint32_t i = 0; i < goal->count; i++) {
    const struct channel *channel = &context->streams.channels[i];
    if (channel->marked > channel->queue->signalled) driver_queue_fence(channel->queue);
    goal->positions[i] = channel->marked;
  }
}

static bool is_reached(const struct gpuvp_context *context, const struct goal *goal) {
  for (uint32_t i = 0; i < goal->count; i++) {
    if (!driver_queue_passed(context->streams.channels[i].queue, goal->positions[i])) return false;
  }
  return true;
}

static bool reach(struct gpuvp_context *context, const struct goal *goal) {
  driver_context_ring(context);
  for (uint32_t i = 0; i < goal->count; i++) {
    if (!driver_queue_wait(context->streams.channels[i].queue, goal->positions[i])) return false;
  }
  return true;
}

bool driver_context_drain(struct gpuvp_context *context) {
  struct goal goal;
  aim_at_all_work(context, &goal);
  return reach(context, &goal);
}

bool driver_context_is_idle(struct gpuvp_context *context) {
  struct goal goal;
  aim_at_all_work(context, &goal);
  driver_context_ring(context);
  return is_reached(context, &goal);
}

enum gpuvp_status driver_wait(struct gpuvp_context *context, struct gpuvp_wait_request *request) {
  if (request->flags & ~(GPUVP_WAIT_QUERY | GPUVP_WAIT_ALL_STREAMS | GPUVP_WAIT_MARKED)) return GPUVP_UNSUPPORTED;
  struct goal goal;
  aim_at_nothing(context, &goal);
  if (request->flags & GPUVP_WAIT_ALL_STREAMS) {
    aim_at_all_work(context, &goal);
  } else if (request->flags & GPUVP_WAIT_MARKED) {
    aim_at_marked_launches(context, &goal);
  } else if (request->fence == GPUVP_FENCE_ALL_WORK) {
    if (!aim_at_stream(context, &goal, request->queue)) return GPUVP_INVALID_VALUE;
  } else {
    if (!queue_of(context, request->fence)) return GPUVP_INVALID_VALUE;
    goal.positions[fence_channel(request->fence)] = fence_position(request->fence);
  }
  if (request->flags & GPUVP_WAIT_QUERY) return is_reached(context, &goal) ? GPUVP_OK : GPUVP_NOT_READY;
  return reach(context, &goal) ? GPUVP_OK : context->queue.fault;
}

enum gpuvp_status driver_timestamp(struct gpuvp_context *context, struct gpuvp_timestamp_request *request) {
  if (request->flags & ~GPUVP_TIMESTAMP_FENCE_ONLY) return GPUVP_UNSUPPORTED;
  bool writes = !request->flags;
  if (writes && (request->address % sizeof(uint64_t) ||
                 !driver_ranges_hold(&context->registered, request->address, sizeof(uint64_t)))) {
    return GPUVP_INVALID_VALUE;
  }
  struct command_queue *queue = driver_context_queue(context, request->queue);
  if (!queue) return GPUVP_INVALID_VALUE;
  if (writes) {
    driver_queue_timestamp(queue, driver_page_tables_translate(context, request->address, sizeof(uint64_t)).start);
  }
  request->fence = driver_stream_fence(context, queue);
  return GPUVP_OK;
}

enum gpuvp_status driver_follow(struct gpuvp_context *context, struct gpuvp_fence_request *request) {
  if (request->flags) return GPUVP_UNSUPPORTED;
  struct command_queue *leader = queue_of(context, request->fence);
  struct command_queue *queue = leader ? driver_context_queue(context, request->queue) : NULL;
  if (!queue) return GPUVP_INVALID_VALUE;
  driver_stream_follow(queue, leader, fence_position(request->fence));
  return GPUVP_OK;
}

enum gpuvp_status driver_hold(struct gpuvp_context *context, struct gpuvp_fence_request *request) {
  if (request->flags) return GPUVP_UNSUPPORTED;
  struct command_queue *queue = driver_context_queue(context, request->queue);
  if (!queue) return GPUVP_INVALID_VALUE;
  request->fence = driver_stream_hold(context, queue);
  return GPUVP_OK;
}

enum gpuvp_status driver_release(struct gpuvp_context *context, struct gpuvp_fence_request *request) {
  if (request->flags) return GPUVP_UNSUPPORTED;
  if (!queue_of(context, request->fence)) return GPUVP_INVALID_VALUE;
  driver_stream_release(context, request->fence);
  return GPUVP_OK;
}
