#include "sw/driver/stacks.h"

#include "sw/driver/memory.h"

static bool overlap(struct range a, struct range b) { return a.start < b.end && b.start < a.end; }

static bool may_use(const struct channel *channel, struct range part) {
  return overlap(channel->stacks, part) || overlap(channel->earlier_stacks, part);
}

// Where the channel's stacks are now if they fit there, or else the lowest place that no other channel may use.
static uint64_t free_place(const struct stream_set *set, const struct channel *channel, uint64_t bytes) {
  if (bytes <= channel->stacks.end - channel->stacks.start) return channel->stacks.start;
  uint64_t start = 0;
  for (uint32_t i = 0; i < set->channel_count;) {
    const struct channel *other = &set->channels[i++];
    struct range part = {start, start + bytes};
    if (other == channel || !may_use(other, part)) continue;
    start = overlap(other->stacks, part) ? other->stacks.end : other->earlier_stacks.end;
    i = 0;
  }
  return start;
}

static void record(struct channel *channel, struct range part) {
  struct range old = channel->stacks, *earlier = &channel->earlier_stacks;
  if (part.start == old.start && part.end <= old.end) return;
  channel->stacks = part;
  if (!old.end) return;
  *earlier = earlier->end ? (struct range){smaller(earlier->start, old.start), larger(earlier->end, old.end)} : old;
}

struct range driver_stacks_assign(struct gpuvp_context *context, struct channel *channel, uint64_t slot_bytes,
                                  uint64_t wanted_slots) {
  struct stream_set *set = &context->streams;
  struct channel *end = set->channels + set->channel_count;
  for (struct channel *any = set->channels; any < end; any++) {
    if (driver_queue_is_idle(any->queue)) any->stacks = any->earlier_stacks = (struct range){0};
  }
  uint64_t start = free_place(set, channel, slot_bytes * wanted_slots);
  uint64_t slots_below = (start + slot_bytes - 1) / slot_bytes;
  uint64_t slots = driver_memory_stack_slots(context, slot_bytes, slots_below + wanted_slots);
  if (slots < slots_below + wanted_slots) start = 0;
  struct range part = {start, start + smaller(slots, wanted_slots) * slot_bytes};
  if (!slots) return part;

  for (struct channel *other = set->channels; other < end; other++) {
    if (other == channel || !may_use(other, part)) continue;
    driver_stream_follow(channel->queue, other->queue, driver_queue_fence(other->queue));
  }
  record(channel, part);
  return part;
}
