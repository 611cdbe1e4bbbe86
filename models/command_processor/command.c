#include "models/command_processor/command.h"

#include <inttypes.h>
#include <string.h>

#include "models/registers/page_table.h"

#define REQUIRE(condition, ...) ((condition) || outcome_fail(outcome, GPU_ERROR_BAD_COMMAND, 0, __VA_ARGS__))

// Without what may follow the struct. 0 for an unknown opcode.
static uint32_t struct_bytes(uint32_t opcode) {
  static const uint32_t sizes[] = {
      [GPU_COMMAND_LAUNCH] = sizeof(struct gpu_launch_command),
      [GPU_COMMAND_COPY] = sizeof(struct gpu_copy_command),
      [GPU_COMMAND_FILL] = sizeof(struct gpu_fill_command),
      [GPU_COMMAND_INVALIDATE] = sizeof(struct gpu_invalidate_command),
      [GPU_COMMAND_TIMESTAMP] = sizeof(struct gpu_timestamp_command),
      [GPU_COMMAND_SIGNAL] = sizeof(struct gpu_signal_command),
      [GPU_COMMAND_WAIT] = sizeof(struct gpu_wait_command),
      [GPU_COMMAND_CLONE] = sizeof(struct gpu_clone_command),
  };
  return opcode < sizeof sizes / sizeof *sizes ? sizes[opcode] : 0;
}

static bool length_fits(const struct gpu_command_header *header) {
  uint32_t least = struct_bytes(header->opcode), bytes = header->bytes;
  switch (header->opcode) {
  case GPU_COMMAND_LAUNCH:
    return bytes >= least && bytes <= GPU_MAX_COMMAND_BYTES && bytes % GPU_COMMAND_ALIGNMENT == 0;
  case GPU_COMMAND_COPY:
  case GPU_COMMAND_FILL: return bytes == least || bytes == least + sizeof(struct gpu_rows);
  default: return bytes == least;
  }
}

bool command_check_header(const struct gpu_command_header *header, struct outcome *outcome) {
  return REQUIRE(struct_bytes(header->opcode), "unknown opcode %u", header->opcode) &&
         REQUIRE(length_fits(header), "a command with opcode %u cannot be %u bytes long", header->opcode,
                 header->bytes);
}

struct gpu_launch_options command_launch_options(const union command *command) {
  struct gpu_launch_options options = {0};
  uint32_t start = gpu_launch_command_bytes(command->launch.argument_bytes, command->launch.name_bytes);
  if (command->header.bytes > start) memcpy(&options, command->bytes + start, sizeof options);
  return options;
}

struct gpu_rows command_rows(const union command *command) {
  struct gpu_rows rows = {.count = 1};
  uint32_t start = struct_bytes(command->header.opcode);
  if (command->header.bytes > start) memcpy(&rows, command->bytes + start, sizeof rows);
  return rows;
}

static bool check_options(struct gpu_launch_options options, struct outcome *outcome) {
  return REQUIRE(!(options.flags & ~(GPU_LAUNCH_CARVEOUT | GPU_LAUNCH_COOPERATIVE)) && !options.reserved,
                 "a launch's options set reserved bits");
}

static bool check_launch(const struct gpu_launch_command *launch, struct outcome *outcome) {
  const uint32_t *grid = launch->grid_size, *block = launch->block_size;
  uint32_t bytes = gpu_launch_command_bytes(launch->argument_bytes, launch->name_bytes);
  return REQUIRE(launch->argument_bytes <= KERNEL_MAX_ARGUMENT_BYTES,
                 "a launch has %u bytes of arguments, and may have %u", launch->argument_bytes,
                 KERNEL_MAX_ARGUMENT_BYTES) &&
         REQUIRE(launch->name_bytes <= GPU_MAX_NAME_BYTES, "a launch has %u bytes of name, and may have %u",
                 launch->name_bytes, GPU_MAX_NAME_BYTES) &&
         REQUIRE(launch->header.bytes == bytes || launch->header.bytes == bytes + sizeof(struct gpu_launch_options),
                 "a launch says it is %u bytes long, but its arguments and name make %u", launch->header.bytes,
                 bytes) &&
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

static bool check_range(struct copy_range start, uint64_t bytes, uint64_t rows, uint64_t pitch,
                        struct outcome *outcome) {
  uint64_t span = 0, total = 0;
  return REQUIRE(start.space <= GPU_SPACE_PHYSICAL, "unknown space %u", start.space) &&
         REQUIRE(rows && !__builtin_mul_overflow(rows, bytes, &total) &&
                     !__builtin_mul_overflow(rows - 1, pitch, &span) && !__builtin_add_overflow(span, bytes, &span),
                 "there cannot be %" PRIu64 " rows of %" PRIu64 " bytes, %" PRIu64 " apart", rows, bytes, pitch) &&
         REQUIRE(span <= UINT64_MAX - start.address, "%" PRIu64 " bytes from 0x%" PRIx64 " run past the last address",
                 span, start.address);
}

static bool check_copy(const struct gpu_copy_command *copy, struct gpu_rows rows, struct outcome *outcome) {
  struct copy_range source = {copy->source, copy->source_space};
  struct copy_range destination = {copy->destination, copy->destination_space};
  return check_range(source, copy->bytes, rows.count, rows.source_pitch, outcome) &&
         check_range(destination, copy->bytes, rows.count, rows.destination_pitch, outcome);
}

static bool check_fill(const struct gpu_fill_command *fill, struct gpu_rows rows, struct outcome *outcome) {
  struct copy_range destination = {fill->destination, fill->destination_space};
  return check_range(destination, fill->bytes, rows.count, rows.destination_pitch, outcome);
}

static bool check_clone(const struct gpu_clone_command *clone, struct outcome *outcome) {
  uint64_t bytes = clone->pages * GPU_BASE_PAGE_BYTES;
  return REQUIRE(!(clone->flags & ~GPU_CLONE_UNTIMED), "a clone sets reserved bits") &&
         REQUIRE((clone->source | clone->destination) % GPU_BASE_PAGE_BYTES == 0,
                 "a clone from 0x%" PRIx64 " to 0x%" PRIx64 " is not of whole pages", clone->source,
                 clone->destination) &&
         check_range((struct copy_range){clone->source, GPU_SPACE_PHYSICAL}, bytes, 1, 0, outcome) &&
         check_range((struct copy_range){clone->destination, GPU_SPACE_PHYSICAL}, bytes, 1, 0, outcome);
}

bool command_check_fields(const union command *command, struct outcome *outcome) {
  switch (command->header.opcode) {
  case GPU_COMMAND_LAUNCH:
    return check_launch(&command->launch, outcome) && check_options(command_launch_options(command), outcome);
  case GPU_COMMAND_COPY: return check_copy(&command->copy, command_rows(command), outcome);
  case GPU_COMMAND_FILL: return check_fill(&command->fill, command_rows(command), outcome);
  case GPU_COMMAND_CLONE: return check_clone(&command->clone, outcome);
  case GPU_COMMAND_INVALIDATE:
    return REQUIRE(command->invalidate.address_space <= UINT16_MAX && !command->invalidate.reserved,
                   "an invalidation sets reserved bits");
  case GPU_COMMAND_SIGNAL:
    return REQUIRE(!(command->signal.flags & ~(GPU_SIGNAL_WRITE | GPU_SIGNAL_INTERRUPT)) && !command->signal.reserved,
                   "a signal sets reserved bits");
  default: return true;
  }
}
