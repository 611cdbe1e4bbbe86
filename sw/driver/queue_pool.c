#include "sw/driver/state.h"

// Loans leave queues for this many programs, or for just over half the queues if that is fewer.
#define ASSURED_CONTEXTS 8

static bool is_on_loan(const struct command_queue *queue) {
  return queue && queue->context && queue != &queue->context->queue;
}

// A context in the middle of a request may be about to use a queue that looks idle.
static uint32_t take_back(struct gpuvp_driver *driver) {
  for (uint32_t index = 0; index < driver->queue_count; index++) {
    struct command_queue *queue = driver->queues[index];
    if (!is_on_loan(queue) || queue->context->busy || !driver_queue_detach(queue)) continue;
    driver->queues[index] = NULL;
    return index;
  }
  return NO_QUEUE;
}

uint32_t driver_queue_for_context(struct gpuvp_driver *driver) {
  for (uint32_t index = 0; index < driver->queue_count; index++) {
    if (!driver->queues[index]) return index;
  }
  return take_back(driver);
}

// These go from the top, so that contexts keep the low numbers.
static uint32_t highest_free(struct gpuvp_driver *driver) {
  for (uint32_t index = driver->queue_count; index-- > 0;) {
    if (!driver->queues[index]) return index;
  }
  return take_back(driver);
}

uint32_t driver_queue_for_loan(struct gpuvp_driver *driver) {
  uint64_t loans = 0, kept = smaller(ASSURED_CONTEXTS, driver->queue_count / 2 + 1) + 1;
  for (uint32_t index = 0; index < driver->queue_count; index++) loans += is_on_loan(driver->queues[index]);
  return loans + kept < driver->queue_count ? highest_free(driver) : take_back(driver);
}

struct command_queue *driver_own_queue(struct gpuvp_driver *driver) {
  struct command_queue *queue = &driver->own_queue;
  if (queue->memory) return queue;
  uint32_t index = highest_free(driver);
  if (index == NO_QUEUE || !driver_queue_create(queue, &driver->services, index)) return NULL;
  driver_queue_bind(queue, 0, 0, 0);
  driver->queues[index] = queue;
  return queue;
}

void driver_own_queue_destroy(struct gpuvp_driver *driver) {
  if (driver->own_queue.memory) driver_queue_destroy(&driver->own_queue);
}
