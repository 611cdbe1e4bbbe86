#include "sw/firmware/memory/frames.h"

#include "models/registers/board.h"

enum { ORDERS = 26 };  // a block of order N has 2^N frames

// Frames are numbered from the start of RAM. Number 0 is the firmware's, and so can end a list.
// All zero is a valid state, so the table needs no setting up.
struct frame {
  uint32_t next, previous;  // in the free list of its order
  uint32_t pins;
  bool heads_free_block;
  uint8_t order;
  bool ever_used;  // and so perhaps not zero
  bool given_back_while_pinned;
};

static struct frame *frames;
static uint64_t frame_limit, total_count, free_count, pin_count;
static uint32_t free_lists[ORDERS];
static bool (*reclaim)(void);

static uint64_t number_of(const void *frame) { return ((uintptr_t)frame - BOARD_RAM_BASE) / PAGE_BYTES; }
static void *address_of(uint64_t number) { return (void *)(BOARD_RAM_BASE + number * PAGE_BYTES); }

static void link_block(uint64_t number, unsigned order) {
  struct frame *frame = &frames[number];
  frame->heads_free_block = true;
  frame->order = (uint8_t)order;
  frame->previous = 0;
  frame->next = free_lists[order];
  frames[frame->next].previous = free_lists[order] = (uint32_t)number;
}

static void unlink_block(uint64_t number) {
  struct frame *frame = &frames[number];
  frame->heads_free_block = false;
  frames[frame->next].previous = frame->previous;
  *(frame->previous ? &frames[frame->previous].next : &free_lists[frame->order]) = frame->next;
}

static void free_block(uint64_t number, unsigned order) {
  for (; order + 1 < ORDERS; order++) {
    uint64_t buddy = number ^ bit(order);
    if (buddy >= frame_limit || !frames[buddy].heads_free_block || frames[buddy].order != order) break;
    unlink_block(buddy);
    number = min(number, buddy);
  }
  link_block(number, order);
}

static void free_range(uint64_t number, uint64_t count) {
  free_count += count;
  while (count) {
    unsigned order = 0;
    while (order + 1 < ORDERS && !(number & bit(order)) && bit(order + 1) <= count) order++;
    free_block(number, order);
    number += bit(order);
    count -= bit(order);
  }
}

void frames_init(uintptr_t start, uintptr_t end) {
  frames = (struct frame *)start;
  frame_limit = number_of((void *)end);
  uint64_t first = number_of((void *)align_up(start + frame_limit * sizeof *frames, PAGE_BYTES));
  total_count = start < end && first < frame_limit ? frame_limit - first : 0;
  free_range(first, total_count);
}

void frames_reclaim_with(bool (*function)(void)) { reclaim = function; }

// Of the smallest free block that will do, or ORDERS.
static unsigned order_for(uint64_t count) {
  for (;;) {
    unsigned order = 0;
    while (order < ORDERS && (bit(order) < count || !free_lists[order])) order++;
    if (order < ORDERS || !reclaim || !reclaim()) return order;
  }
}

static void *take(uint64_t count, bool cleared) {
  unsigned order = order_for(count);
  if (order == ORDERS) return NULL;

  uint64_t first = free_lists[order];
  unlink_block(first);
  while (order && bit(order - 1) >= count) {
    order--;
    link_block(first + bit(order), order);
  }
  free_count -= bit(order);
  free_range(first + count, bit(order) - count);

  for (uint64_t number = first; number < first + count; number++) {
    if (cleared && frames[number].ever_used) memset(address_of(number), 0, PAGE_BYTES);
    frames[number].ever_used = true;
  }
  return address_of(first);
}

void *frames_take(uint64_t count) { return take(count, true); }
void *frames_take_uncleared(uint64_t count) { return take(count, false); }

void frames_give(void *first, uint64_t count) {
  uint64_t start = number_of(first), end = start + count;
  for (uint64_t number = start; pin_count && number < end; number++) {
    if (!frames[number].pins) continue;
    frames[number].given_back_while_pinned = true;
    free_range(start, number - start);
    start = number + 1;
  }
  free_range(start, end - start);
}

void frames_pin(void *first, uint64_t count) {
  pin_count += count;
  for (struct frame *frame = &frames[number_of(first)], *end = frame + count; frame < end; frame++) frame->pins++;
}

void frames_unpin(void *first, uint64_t count) {
  pin_count -= count;
  for (struct frame *frame = &frames[number_of(first)], *end = frame + count; frame < end; frame++) {
    if (--frame->pins || !frame->given_back_while_pinned) continue;
    frame->given_back_while_pinned = false;
    free_range((uint64_t)(frame - frames), 1);
  }
}

uint64_t frames_free_bytes(void) { return free_count * PAGE_BYTES; }
uint64_t frames_total_bytes(void) { return total_count * PAGE_BYTES; }
