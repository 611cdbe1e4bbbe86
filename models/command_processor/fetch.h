// Brings a queue's commands from its ring into its prefetch buffer, one read at a time.
#pragma once

#include "models/command_processor/command_processor.h"

// Starts a read if the doorbell has announced more and the buffer has room.
void fetch_more(struct command_processor *processor, struct command_queue *queue, uint64_t cycle);
void fetch_take_answer(struct command_queue *queue);

// Moves the next command to queue->command, once all of it is here. If it never will be, the queue's outcome says why.
bool fetch_next_command(struct command_queue *queue);
