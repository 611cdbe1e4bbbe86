// A command as it lies in a ring, and the rules that it has to keep.
#pragma once

#include "models/hub/requests.h"

union command {
  struct gpu_command_header header;
  struct gpu_launch_command launch;
  struct gpu_copy_command copy;
  struct gpu_fill_command fill;
  struct gpu_invalidate_command invalidate;
  struct gpu_timestamp_command timestamp;
  struct gpu_signal_command signal;
  struct gpu_wait_command wait;
  struct gpu_clone_command clone;
  uint8_t bytes[GPU_MAX_COMMAND_BYTES];
};

// Each returns whether all is well, and otherwise puts what is wrong in the outcome.
bool command_check_header(const struct gpu_command_header *header, struct outcome *outcome);
// For a whole command whose header has passed.
bool command_check_fields(const union command *command, struct outcome *outcome);

// The optional ends of commands that have passed both checks, or what their absence means.
struct gpu_launch_options command_launch_options(const union command *command);
struct gpu_rows command_rows(const union command *command);
