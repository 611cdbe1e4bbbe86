#include "sw/driver/requests.h"

#define FIRST_STREAM_CAPACITY 8u

void driver_streams_create(struct gpuvp_context *context) {
  context->queue.context = context;
  context->streams.channels[context->streams.channel_count++].queue = &context->queue;
  context->streams.default_stream.exists = true;
}

void driver_streams_destroy(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  const struct gpuvp_services *services = &driver->services;
  struct stream_set *set = &context->streams;
  context->busy = true;  // so that no queue is taken back meanwhile
  // Each may be reading another's memory, so none is freed until all have stopped.
  for (uint32_t i = 0; i < set->channel_count && set->channel_count > 1; i++) driver_queue_halt(set->channels[i].queue);
  for (; set->channel_count > 1; set->channel_count--) {
    struct command_queue *queue = set->channels[set->channel_count - 1].queue;
    driver_queue_destroy(queue);
    if (queue->is_attached) driver->queues[queue->index] = NULL;
    services->release(services->system, queue, sizeof *queue);
  }
  if (set->others) services->release(services->system, set->others, set->capacity * sizeof *set->others);
}

struct stream *driver_stream(struct gpuvp_context *context, uint32_t number) {
  struct stream_set *set = &context->streams;
  if (number == 0) return &set->default_stream;
  return number <= set->capacity && set->others[number - 1].exists ? &set->others[number - 1] : NULL;
}

static bool grow(struct stream_set *set, const struct gpuvp_services *services) {
  uint32_t capacity = set->capacity ? 2 * set->capacity : FIRST_STREAM_CAPACITY;
  struct stream *streams = capacity ? services->allocate(services->system, capacity * sizeof *streams) : NULL;
  if (!streams) return false;
  if (set->others) {
    __builtin_memcpy(streams, set->others, set->capacity * sizeof *streams);
    services->release(services->system, set->others, set->capacity * sizeof *streams);
  }
  set->others = streams;
  set->capacity = capacity;
  return true;
}

enum gpuvp_status driver_create_stream(struct gpuvp_context *context, struct gpuvp_stream_request *request) {
  struct stream_set *set = &context->streams;
  if (request->flags & ~GPUVP_STREAM_NON_BLOCKING) return GPUVP_UNSUPPORTED;
  uint32_t place = 0;
  while (place < set->capacity && set->others[place].exists) place++;
  if (place == set->capacity && !grow(set, &context->driver->services)) return GPUVP_OUT_OF_MEMORY;
  set->others[place] = (struct stream){
      .exists = true, .is_blocking = !(request->flags & GPUVP_STREAM_NON_BLOCKING), .priority = request->priority};
  request->queue = place + 1;
  return GPUVP_OK;
}

enum gpuvp_status driver_destroy_stream(struct gpuvp_context *context, struct gpuvp_stream_request *request) {
  struct stream *stream = request->queue ? driver_stream(context, request->queue) : NULL;
  if (!stream) return GPUVP_INVALID_VALUE;
  struct channel *channel = &context->streams.channels[stream->channel];
  if (channel->latest_stream == request->queue) channel->latest_stream = 0;
  stream->exists = false;
  return GPUVP_OK;
}

// Gives a channel one of the GPU's queues: one that has lost its own, or a new one. Returns its number, or 0.
static uint32_t borrow(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  const struct gpuvp_services *services = &driver->services;
  struct stream_set *set = &context->streams;
  uint32_t index = driver_queue_for_loan(driver), number = 1;
  if (index == NO_QUEUE) return 0;
  while (number < set->channel_count && set->channels[number].queue->is_attached) number++;
  struct command_queue *queue = set->channels[number].queue;
  if (queue) {
    driver_queue_attach(queue, index);
  } else {
    queue = services->allocate(services->system, sizeof *queue);
    if (!queue || !driver_queue_create(queue, services, index)) {
      if (queue) services->release(services->system, queue, sizeof *queue);
      return 0;
    }
    queue->context = context;
    set->channels[set->channel_count++].queue = queue;
  }
  driver_queue_bind(queue, context->queue.page_table_root, context->queue.address_space, context->queue.program);
  driver->queues[index] = queue;
  return number;
}

// For a stream with no unfinished work: an idle channel, a new one, each borrowed one in turn, or the default stream's.
static uint32_t choose_channel(struct gpuvp_context *context) {
  struct stream_set *set = &context->streams;
  for (uint32_t number = 1; number < set->channel_count; number++) {
    const struct command_queue *queue = set->channels[number].queue;
    if (queue->is_attached && driver_queue_is_idle(queue)) return number;
  }
  uint32_t borrowed = borrow(context);
  if (borrowed) return borrowed;
  for (uint32_t tries = 1; tries < set->channel_count; tries++) {
    set->last_shared = set->last_shared % (set->channel_count - 1) + 1;
    if (set->channels[set->last_shared].queue->is_attached) return set->last_shared;
  }
  return 0;
}

static bool has_work(const struct stream_set *set, const struct stream *stream, uint32_t number) {
  const struct channel *channel = &set->channels[stream->channel];
  return !driver_queue_passed(channel->queue, channel->latest_stream == number ? channel->queue->written : stream->end);
}

void driver_stream_follow(struct command_queue *queue, struct command_queue *leader, uint64_t position) {
  if (queue == leader || driver_queue_passed(leader, position)) return;
  driver_queue_ring(leader);
  driver_queue_await(queue, leader, position);
}

// The default stream's work follows all the earlier work of blocking streams, and theirs follows its. One that has had
// to share its queue is in order with it already.
static void keep_default_streams_rule(struct stream_set *set, const struct stream *stream) {
  struct command_queue *default_queue = set->channels[0].queue;
  if (stream == &set->default_stream) {
    for (struct channel *other = set->channels + 1; other < set->channels + set->channel_count; other++) {
      if (other->has_blocking_work) driver_stream_follow(default_queue, other->queue, driver_queue_fence(other->queue));
      other->has_blocking_work = false;
    }
  } else if (stream->is_blocking && stream->channel) {
    struct channel *channel = &set->channels[stream->channel];
    uint64_t position = driver_queue_fence(default_queue);
    if (position > channel->followed_default) driver_stream_follow(channel->queue, default_queue, position);
    channel->followed_default = position;
    channel->has_blocking_work = true;
  }
}

struct command_queue *driver_context_queue(struct gpuvp_context *context, uint32_t number) {
  struct stream_set *set = &context->streams;
  struct stream *stream = driver_stream(context, number);
  if (!stream) return NULL;
  if (context->queue.fault) return &context->queue;
  if (number && !has_work(set, stream, number)) {
    struct channel *old = &set->channels[stream->channel];
    if (old->latest_stream == number) old->latest_stream = 0;
    stream->channel = (uint8_t)choose_channel(context);
  }

  struct channel *channel = &set->channels[stream->channel];
  if (driver_queue_is_idle(channel->queue)) channel->has_blocking_work = false;
  if (channel->latest_stream != number) {
    if (channel->latest_stream)
      driver_stream(context, channel->latest_stream)->end = driver_queue_fence(channel->queue);
    channel->latest_stream = number;
  }
  keep_default_streams_rule(set, stream);
  return channel->queue;
}

struct channel *driver_channel(struct gpuvp_context *context, const struct command_queue *queue) {
  struct channel *channel = context->streams.channels;
  while (channel->queue != queue) channel++;
  return channel;
}

void driver_context_ring(struct gpuvp_context *context) {
  for (uint32_t i = 0; i < context->streams.channel_count; i++) driver_queue_ring(context->streams.channels[i].queue);
}

void driver_streams_note_error(struct command_queue *queue) {
  if (queue->stopped) return;
  driver_queue_note_error(queue);
  struct stream_set *set = queue->context ? &queue->context->streams : NULL;
  for (uint32_t i = 0; set && i < set->channel_count; i++) driver_queue_abort(set->channels[i].queue, queue->fault);
}
