// A context's streams, and the GPU's queues that carry their work.
//
// The default stream has the context's own queue. Any other stream with unfinished work sits on a channel: a ring that
// borrows one of the GPU's queues, and keeps it until it is idle and someone else needs it. When there is none to
// borrow, streams share a channel and so run in the order given. Order between channels is kept on the GPU, by wait
// commands. Each waits only for work that was given earlier, so sharing cannot deadlock.
//
// A fence here is a position in a channel, with the channel's number in its top byte.
#pragma once

#include "sw/driver/queue.h"
#include "sw/driver/range_set.h"

struct channel {
  struct command_queue *queue;
  uint32_t latest_stream;     // whose work ends the ring, or 0
  bool has_blocking_work;     // that the default stream has yet to follow
  uint64_t followed_default;  // the position in the default stream that it last waited for
  uint64_t marked;            // the end of the latest launch with GPUVP_LAUNCH_MARKED
  // Offsets into the stack pool that its unfinished kernels may use: the latest one's, and all the earlier ones'.
  struct range stacks, earlier_stacks;
};

struct stream {
  bool exists, is_blocking;
  uint8_t channel;
  uint32_t priority;
  uint64_t end;  // a position after its work, once another stream has used the channel
};

struct stream_set {
  struct channel channels[GPU_MAX_QUEUES];  // the first is the default stream's
  uint32_t channel_count, last_shared;
  struct stream default_stream;
  struct stream *others;  // stream N is at N - 1
  uint32_t capacity;
};

// Once the context's own queue has been made.
void driver_streams_create(struct gpuvp_context *context);
// Ends all the context's work, and gives back what was borrowed.
void driver_streams_destroy(struct gpuvp_context *context);

// NULL if there is no such stream.
struct stream *driver_stream(struct gpuvp_context *context, uint32_t number);
// Where to put the next work of the stream that a request names, or NULL. Whatever the default stream's rule makes
// that work wait for has been queued. For requests that have the context's turn, and good until they give it up.
struct command_queue *driver_context_queue(struct gpuvp_context *context, uint32_t number);
struct channel *driver_channel(struct gpuvp_context *context, const struct command_queue *queue);
// Tells the GPU of all the commands that were committed.
void driver_context_ring(struct gpuvp_context *context);

// Makes the queue's later work wait until another queue has passed one of its fences.
void driver_stream_follow(struct command_queue *queue, struct command_queue *leader, uint64_t position);

// Waits for the work of all the streams. Returns false if the context has faulted instead.
bool driver_context_drain(struct gpuvp_context *context);
// Never sleeps. If the answer is no, an interrupt will come when the work so far is done.
bool driver_context_is_idle(struct gpuvp_context *context);

// A fence after all that the queue has been given.
uint64_t driver_stream_fence(struct gpuvp_context *context, struct command_queue *queue);
bool driver_stream_passed(const struct gpuvp_context *context, uint64_t fence);
// The same fence, but the queue goes no further until it has been released.
uint64_t driver_stream_hold(struct gpuvp_context *context, struct command_queue *queue);
// Never sleeps. It releases the queue's earlier holds too.
void driver_stream_release(struct gpuvp_context *context, uint64_t fence);

// For the interrupt handler, when the GPU has stopped a queue. The whole of its context stops.
void driver_streams_note_error(struct command_queue *queue);

#define FENCE_CHANNEL_SHIFT 56
static inline uint32_t fence_channel(uint64_t fence) { return (uint32_t)(fence >> FENCE_CHANNEL_SHIFT); }
static inline uint64_t fence_position(uint64_t fence) { return fence % (UINT64_C(1) << FENCE_CHANNEL_SHIFT); }
