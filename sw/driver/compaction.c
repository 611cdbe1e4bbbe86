// Contiguity-aware compaction: it frees frames by moving the pages of an owner's sparsest loose frames into the holes
// of its fullest. Pages that have moved have lost their offsets, and do not coalesce again.
#include "sw/driver/mosaic.h"
#include "sw/driver/pages.h"

static struct driver_counters *counters_of(const struct gpuvp_driver *driver, const struct frame_owner *owner) {
  return owner->context ? owner->context->counters : driver->counters;
}

// The sparsest frame that can be emptied, if the others have room for its pages beside `promised` more.
static struct large_frame *choose_frame(struct frame_owner *owner, uint64_t promised) {
  struct large_frame *fullest = owner->lists[FRAMES_LOOSE];
  if (!fullest || owner->holes[FRAMES_LOOSE] < promised + FRAME_PAGES) return NULL;
  struct large_frame *frame = fullest->previous;
  while (frame->mixed && frame != fullest) frame = frame->previous;
  return frame->mixed ? NULL : frame;
}

// Copies the first of the pages into the owner's fullest frame, and frees those. Returns where they now lie.
static struct range move_pages(struct gpuvp_driver *driver, struct frame_owner *owner, struct range pages) {
  struct range target = driver_frame_take_holes(owner->lists[FRAMES_LOOSE], range_bytes(pages));
  struct command_queue *queue = driver_memory_queue(driver);
  uint64_t bytes = range_bytes(target);
  if (driver->options.compaction == DRIVER_COMPACTION_CAC) {
    driver_queue_copy(queue, GPU_SPACE_PHYSICAL, target.start, GPU_SPACE_PHYSICAL, pages.start, bytes);
  } else {
    struct gpu_clone_command *command = driver_queue_reserve(queue, sizeof *command);
    *command = (struct gpu_clone_command){
        .header = {GPU_COMMAND_CLONE, sizeof *command},
        .source = pages.start,
        .destination = target.start,
        .pages = (uint32_t)(bytes / GPU_BASE_PAGE_BYTES),
        .flags = driver->options.compaction == DRIVER_COMPACTION_CAC_IDEAL ? GPU_CLONE_UNTIMED : 0};
    driver_queue_commit(queue, sizeof *command);
  }
  counters_of(driver, owner)->copied_pages += bytes / GPU_BASE_PAGE_BYTES;
  driver_cocoa_give(driver, (struct range){pages.start, pages.start + bytes});
  return target;
}

static void move_span(struct gpuvp_context *context, struct table_span span) {
  struct gpuvp_driver *driver = context->driver;
  uint64_t *entries = span.table->entries;
  for (unsigned i = span.first, count = 0; i < span.end; i += count) {
    count = 1;
    if (!entries[i] || entries[i] & GPU_PAGE_HOST) continue;
    uint64_t start = entries[i] & GPU_PAGE_ADDRESS_MASK, flags = entries[i] & ~GPU_PAGE_ADDRESS_MASK;
    uint64_t end = start + driver_table_run(span.table, i, span.end) * GPU_BASE_PAGE_BYTES;
    struct range pages = {start, smaller(end, round_up(start + 1, GPU_LARGE_PAGE_BYTES))};
    const struct large_frame *frame = driver_frame_at(&driver->books, start);
    bool moves = frame && frame->emptying;
    if (moves) pages = move_pages(driver, &context->frames, pages);
    count = (unsigned)(range_bytes(pages) / GPU_BASE_PAGE_BYTES);
    if (!moves) continue;
    for (unsigned page = 0; page < count; page++)
      entries[i + page] = (pages.start + page * GPU_BASE_PAGE_BYTES) | flags;
    driver_table_send(driver, span.table, i, count);
  }
}

bool driver_compact_context(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  struct frame_owner *owner = &context->frames;
  if (driver->options.compaction == DRIVER_COMPACTION_NONE) return false;
  uint64_t promised = 0;
  for (struct large_frame *frame = choose_frame(owner, 0); frame && driver_is_sparse(driver, frame->live_pages);
       frame = choose_frame(owner, promised)) {
    promised += frame->live_pages;
    driver_frame_set_emptying(frame);
    counters_of(driver, owner)->compacted_frames++;
  }
  // Only the page tables know whose pages those are.
  struct range addresses = {GPUVP_RESERVED_START, GPUVP_RESERVED_END};
  struct table_span span;
  while (owner->lists[FRAMES_EMPTYING] && driver_table_next_span(context, &addresses, &span)) {
    if (driver_is_coalesced(span.table)) continue;
    driver_table_settle(driver, span.table);
    move_span(context, span);
  }
  return promised;
}

// Nothing maps these pages, so copying them is all there is to do.
bool driver_compact_strangers(struct gpuvp_driver *driver) {
  struct frame_owner *owner = &driver->books.strangers;
  struct large_frame *frame = driver->options.compaction == DRIVER_COMPACTION_NONE ? NULL : choose_frame(owner, 0);
  if (!frame) return false;
  driver_frame_set_emptying(frame);
  counters_of(driver, owner)->compacted_frames++;
  while (owner->lists[FRAMES_EMPTYING]) move_pages(driver, owner, driver_frame_live_run(frame));
  return true;
}
