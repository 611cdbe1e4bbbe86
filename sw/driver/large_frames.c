#include "sw/driver/large_frames.h"

static size_t index_bytes(const struct frame_books *books) { return 2 * books->count * sizeof(struct large_frame *); }

void driver_books_create(struct frame_books *books, const struct gpuvp_services *services, uint64_t memory_bytes) {
  *books = (struct frame_books){.services = services, .count = memory_bytes / GPU_LARGE_PAGE_BYTES};
}

void driver_books_destroy(struct frame_books *books) {
  if (!books->by_number) return;
  for (unsigned list = 0; list < FRAME_LISTS; list++) {
    while (books->strangers.lists[list]) driver_books_close(books, books->strangers.lists[list]);
  }
  books->services->release(books->services->system, (void *)books->by_number, index_bytes(books));
}

static enum frame_list list_for(const struct large_frame *frame) {
  if (frame->emptying) return FRAMES_EMPTYING;
  if (frame->live_pages == FRAME_PAGES) return FRAMES_FULL;
  if (frame->coalesced) return FRAMES_EMERGENCY;
  return frame->chunk ? FRAMES_HOMES : FRAMES_LOOSE;
}

static void leave_list(struct large_frame *frame) {
  struct large_frame **first = &frame->owner->lists[frame->list];
  frame->owner->holes[frame->list] -= FRAME_PAGES - frame->live_pages;
  frame->next->previous = frame->previous;
  frame->previous->next = frame->next;
  if (*first == frame) *first = frame->next == frame ? NULL : frame->next;
}

// The frame that is being filled and the one that is being emptied lie at the two ends, so neither costs a search.
static void join_list(struct large_frame *frame) {
  frame->list = list_for(frame);
  frame->owner->holes[frame->list] += FRAME_PAGES - frame->live_pages;
  struct large_frame **first = &frame->owner->lists[frame->list];
  if (!*first) {
    *first = frame->next = frame->previous = frame;
    return;
  }
  struct large_frame *previous = (*first)->previous;
  if (frame->live_pages > (*first)->live_pages) {
    *first = frame;
  } else if (frame->list == FRAMES_LOOSE) {
    while (previous->live_pages < frame->live_pages) previous = previous->previous;
  }
  frame->previous = previous;
  frame->next = previous->next;
  previous->next = frame->next->previous = frame;
}

void driver_books_add_owner(struct frame_books *books, struct frame_owner *owner) {
  owner->next = books->strangers.next;
  books->strangers.next = owner;
}

void driver_books_remove_owner(struct frame_books *books, struct frame_owner *owner) {
  for (unsigned list = 0; list < FRAME_LISTS; list++) {
    while (owner->lists[list]) {
      struct large_frame *frame = owner->lists[list];
      driver_frame_set_chunk(books, frame, 0);
      leave_list(frame);
      frame->owner = &books->strangers;
      join_list(frame);
    }
  }
  struct frame_owner *before = &books->strangers;
  while (before->next != owner) before = before->next;
  before->next = owner->next;
}

struct large_frame *driver_books_open(struct frame_books *books, struct frame_owner *owner, uint64_t address) {
  const struct gpuvp_services *services = books->services;
  if (!books->by_number) {
    books->by_number = (struct large_frame **)services->allocate(services->system, index_bytes(books));
    if (!books->by_number) return NULL;
    books->by_chunk = books->by_number + books->count;
  }
  struct large_frame *frame = services->allocate(services->system, sizeof *frame);
  if (!frame) return NULL;
  frame->owner = owner;
  frame->address = address;
  join_list(frame);
  return books->by_number[address / GPU_LARGE_PAGE_BYTES] = frame;
}

void driver_books_close(struct frame_books *books, struct large_frame *frame) {
  if (frame->chunk) driver_frame_set_chunk(books, frame, 0);
  leave_list(frame);
  books->by_number[frame->address / GPU_LARGE_PAGE_BYTES] = NULL;
  books->services->release(books->services->system, frame, sizeof *frame);
}

// The link that leads to the chunk's frame, or the NULL at the end of its bucket.
static struct large_frame **link_to(const struct frame_books *books, const struct frame_owner *owner, uint64_t chunk) {
  struct large_frame **link = &books->by_chunk[chunk / GPU_LARGE_PAGE_BYTES % books->count];
  while (*link && ((*link)->chunk != chunk || (*link)->owner != owner)) link = &(*link)->next_home;
  return link;
}

struct large_frame *driver_frame_of_chunk(const struct frame_books *books, const struct frame_owner *owner,
                                          uint64_t chunk) {
  return books->by_chunk ? *link_to(books, owner, chunk) : NULL;
}

void driver_frame_set_chunk(struct frame_books *books, struct large_frame *frame, uint64_t chunk) {
  leave_list(frame);
  if (frame->chunk) *link_to(books, frame->owner, frame->chunk) = frame->next_home;
  frame->chunk = chunk;
  frame->next_home = NULL;
  if (chunk) *link_to(books, frame->owner, chunk) = frame;
  join_list(frame);
}

void driver_frame_set_coalesced(struct large_frame *frame, bool coalesced) {
  leave_list(frame);
  frame->coalesced = coalesced;
  join_list(frame);
}

void driver_frame_set_emptying(struct large_frame *frame) {
  leave_list(frame);
  frame->emptying = true;
  join_list(frame);
}

void driver_frame_set_live(struct large_frame *frame, struct range pages, bool live) {
  uint32_t page = (uint32_t)((pages.start - frame->address) / GPU_BASE_PAGE_BYTES);
  uint32_t count = (uint32_t)(range_bytes(pages) / GPU_BASE_PAGE_BYTES), end = page + count;
  leave_list(frame);
  while (page < end) {
    uint32_t bits = (uint32_t)smaller(64 - page % 64, end - page);
    frame->live[page / 64] ^= UINT64_MAX >> (64 - bits) << page % 64;
    page += bits;
  }
  frame->live_pages = live ? frame->live_pages + count : frame->live_pages - count;
  join_list(frame);
}

// The first page from `page` on that is live, or that is a hole, or else `end`.
static uint32_t find_page(const struct large_frame *frame, uint32_t page, uint32_t end, bool live) {
  while (page < end) {
    uint64_t wanted = (live ? frame->live[page / 64] : ~frame->live[page / 64]) >> page % 64;
    if (wanted & 1) return page;
    page += wanted ? 1 : 64 - page % 64;
  }
  return end;
}

static struct range lowest_run(const struct large_frame *frame, bool live, uint64_t most_pages) {
  uint32_t first = find_page(frame, 0, FRAME_PAGES, live);
  uint32_t end = find_page(frame, first, (uint32_t)smaller(FRAME_PAGES, first + most_pages), !live);
  return (struct range){frame->address + first * GPU_BASE_PAGE_BYTES, frame->address + end * GPU_BASE_PAGE_BYTES};
}

struct range driver_frame_take_holes(struct large_frame *frame, uint64_t most_bytes) {
  struct range pages = lowest_run(frame, false, most_bytes / GPU_BASE_PAGE_BYTES);
  driver_frame_set_live(frame, pages, true);
  return pages;
}

struct range driver_frame_live_run(const struct large_frame *frame) { return lowest_run(frame, true, FRAME_PAGES); }

uint64_t driver_owner_hole_bytes(const struct frame_owner *owner) {
  uint64_t holes = 0;
  for (unsigned list = 0; list < FRAME_LISTS; list++) holes += owner->holes[list];
  return holes * GPU_BASE_PAGE_BYTES;
}
