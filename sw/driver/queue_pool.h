// Who has which of the GPU's queues: one for the driver, one for each context, and the rest on loan to streams.
// Nothing here sleeps.
#pragma once

#include "sw/driver/queue.h"

#define NO_QUEUE UINT32_MAX

// The lowest number that is free, or else one taken back from an idle borrower, or NO_QUEUE.
uint32_t driver_queue_for_context(struct gpuvp_driver *driver);
// The same for a loan, which leaves queues for programs that have yet to start.
uint32_t driver_queue_for_loan(struct gpuvp_driver *driver);

// A queue that belongs to no context, and so is never behind a kernel. Its addresses are physical or the host's, and
// its user rings it. It is made at the first call; NULL if memory is short or contexts hold every queue.
struct command_queue *driver_own_queue(struct gpuvp_driver *driver);
// Once every context has been closed.
void driver_own_queue_destroy(struct gpuvp_driver *driver);
