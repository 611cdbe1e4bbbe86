#include "models/board/board.h"

#include <string.h>

#include "models/common/arithmetic.h"
#include "models/registers/driver_counters.h"

enum { PAGE_BYTES = 4096 };

DEFINE_PARAMETER_TABLE(board, BOARD_PARAMETERS, NULL);

// The block is followed by the driver's options and counters, the programs and their arguments.
static uint32_t counters_offset(void) {
  return (uint32_t)round_up(sizeof(struct boot_block) + sizeof(struct driver_options), sizeof(uint64_t));
}

static uint32_t programs_offset(uint32_t program_count) {
  return counters_offset() + (program_count + 1) * (uint32_t)sizeof(struct driver_counters);
}

uint64_t boot_block_bytes(const struct board_program *programs, uint32_t program_count) {
  uint64_t bytes = programs_offset(program_count) + program_count * sizeof(struct boot_program);
  for (uint32_t index = 0; index < program_count; index++) bytes += programs[index].argument_bytes;
  return round_up(bytes, PAGE_BYTES);
}

struct driver_counters *boot_block_write(uint8_t *block, struct boot_block facts, const struct driver_options *options,
                                         const struct board_program *programs, uint32_t program_count) {
  facts.magic = BOOT_MAGIC;
  facts.version = BOOT_VERSION;
  facts.program_count = program_count;
  facts.program_offset = programs_offset(program_count);
  facts.driver_pages = options->pages;
  facts.driver_options_offset = sizeof facts;
  facts.driver_options_bytes = sizeof *options;
  facts.driver_counters_offset = counters_offset();
  facts.driver_counters_bytes = sizeof(struct driver_counters);
  memcpy(block, &facts, sizeof facts);
  memcpy(block + facts.driver_options_offset, options, sizeof *options);

  uint32_t offset = (uint32_t)(facts.program_offset + program_count * sizeof(struct boot_program));
  for (uint32_t index = 0; index < program_count; index++) {
    const struct board_program *program = &programs[index];
    struct boot_program entry = {program->handle, program->argument_count, offset, program->argument_bytes};
    memcpy(block + facts.program_offset + index * sizeof entry, &entry, sizeof entry);
    memcpy(block + offset, program->arguments, program->argument_bytes);
    offset += program->argument_bytes;
  }
  return (struct driver_counters *)(block + facts.driver_counters_offset);
}
