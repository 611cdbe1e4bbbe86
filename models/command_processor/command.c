#include "models/command_processor/command.h"

#include <inttypes.h>

#define REQUIRE(condition, ...) ((condition) || outcome_fail(outcome, GPU_ERROR_BAD_COMMAND, 0, __VA_ARGS__))

bool command_check_header(const struct gpu_command_header *header, struct outcome *outcome) {
  static const uint32_t sizes[] = {
      [GPU_COMMAND_LAUNCH] = sizeof(struct gpu_launch_command),
      [GPU_COMMAND_COPY] = sizeof(struct gpu_copy_command),
      [GPU_COMMAND_FILL] = sizeof(struct gpu_fill_command),
      [GPU_COMMAND_INVALIDATE] = sizeof(struct gpu_invalidate_command),
      [GPU_COMMAND_TIMESTAMP] = sizeof(struct gpu_timestamp_command),
      [GPU_COMMAND_SIGNAL] = sizeof(struct gpu_signal_command),
  };
  uint32_t least = header->opcode < sizeof sizes / sizeof *sizes ? sizes[header->opcode] : 0;
  uint32_t most = header->opcode == GPU_COMMAND_LAUNCH ? GPU_MAX_COMMAND_BYTES : least;
  return REQUIRE(least, "unknown opcode %u", header->opcode) &&
         REQUIRE(header->bytes >= least && header->bytes <= most && header->bytes % GPU_COMMAND_ALIGNMENT == 0,
                 "a command with opcode %u cannot be %u bytes long", header->opcode, header->bytes);
}

static bool check_launch(const struct gpu_launch_command *launch, struct outcome *outcome) {
  const uint32_t *grid = launch->grid_size, *block = launch->block_size;
  uint32_t bytes = gpu_launch_command_bytes(launch->argument_bytes, launch->name_bytes);
  return REQUIRE(launch->argument_bytes <= KERNEL_MAX_ARGUMENT_BYTES,
                 "a launch has %u bytes of arguments, and may have %u", launch->argument_bytes,
                 KERNEL_MAX_ARGUMENT_BYTES) &&
         REQUIRE(launch->name_bytes <= GPU_MAX_NAME_BYTES, "a launch has %u bytes of name, and may have %u",
                 launch->name_bytes, GPU_MAX_NAME_BYTES) &&
         REQUIRE(launch->header.bytes == bytes, "a launch says it is %u bytes long, but its arguments and name make %u",
                 launch->header.bytes, bytes) &&
         REQUIRE(grid[0] && grid[1] && grid[2] && grid[0] <= GPU_MAX_GRID_X && grid[1] <= GPU_MAX_GRID_YZ &&
                     grid[2] <= GPU_MAX_GRID_YZ,
                 "a launch cannot have a grid of (%u,%u,%u) blocks", grid[0], grid[1], grid[2]) &&
         REQUIRE(block[0] && block[1] && block[2], "a launch cannot have blocks of (%u,%u,%u) threads", block[0],
                 block[1], block[2]) &&
         REQUIRE(launch->stack_bytes % 16 == 0 && launch->stack_bytes <= KERNEL_WINDOW_BYTES,
                 "a launch's stack_bytes, %u, must be a multiple of 16 up to %u", launch->stack_bytes,
                 KERNEL_WINDOW_BYTES) &&
         REQUIRE(launch->thread_local_bytes % 16 == 0 && launch->thread_local_bytes <= launch->stack_bytes,
                 "a launch's thread_local_bytes, %u, must be a multiple of 16 up to its stack_bytes",
                 launch->thread_local_bytes) &&
         REQUIRE(!launch->stack_bytes || (launch->stack_blocks && launch->stack_address % LINE_BYTES == 0),
                 "a launch's stack pool needs at least one slot, at a multiple of %u; it has %u at 0x%" PRIx64,
                 LINE_BYTES, launch->stack_blocks, launch->stack_address);
}

static bool check_range(uint64_t address, uint32_t space, uint64_t bytes, struct outcome *outcome) {
  return REQUIRE(space <= GPU_SPACE_PHYSICAL, "unknown space %u", space) &&
         REQUIRE(bytes <= UINT64_MAX - address, "%" PRIu64 " bytes from 0x%" PRIx64 " run past the last address", bytes,
                 address);
}

bool command_check_fields(const union command *command, struct outcome *outcome) {
  switch (command->header.opcode) {
  case GPU_COMMAND_LAUNCH: return check_launch(&command->launch, outcome);
  case GPU_COMMAND_COPY:
    return check_range(command->copy.source, command->copy.source_space, command->copy.bytes, outcome) &&
           check_range(command->copy.destination, command->copy.destination_space, command->copy.bytes, outcome);
  case GPU_COMMAND_FILL:
    return check_range(command->fill.destination, command->fill.destination_space, command->fill.bytes, outcome);
  case GPU_COMMAND_INVALIDATE:
    return REQUIRE(command->invalidate.address_space <= UINT16_MAX && !command->invalidate.reserved,
                   "an invalidation sets reserved bits");
  case GPU_COMMAND_SIGNAL:
    return REQUIRE(!(command->signal.flags & ~(GPU_SIGNAL_WRITE | GPU_SIGNAL_INTERRUPT)) && !command->signal.reserved,
                   "a signal sets reserved bits");
  default: return true;
  }
}
