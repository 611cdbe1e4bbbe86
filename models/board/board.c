#include "models/board/board.h"

#include <string.h>

#include "models/common/arithmetic.h"

enum { PAGE_BYTES = 4096 };

DEFINE_PARAMETER_TABLE(board, BOARD_PARAMETERS, NULL);

uint64_t boot_block_bytes(const struct board_program *programs, uint32_t program_count) {
  uint64_t bytes = sizeof(struct boot_block) + program_count * sizeof(struct boot_program);
  for (uint32_t index = 0; index < program_count; index++) bytes += programs[index].argument_bytes;
  return round_up(bytes, PAGE_BYTES);
}

void boot_block_write(const struct sparse_memory *ram, struct boot_block facts, const struct board_program *programs,
                      uint32_t program_count) {
  uint8_t *block = ram->bytes + ram->size - boot_block_bytes(programs, program_count);
  facts.magic = BOOT_MAGIC;
  facts.version = BOOT_VERSION;
  facts.ram_bytes = ram->size;
  facts.program_count = program_count;
  facts.program_offset = sizeof facts;
  memcpy(block, &facts, sizeof facts);

  uint32_t offset = (uint32_t)(sizeof facts + program_count * sizeof(struct boot_program));
  for (uint32_t index = 0; index < program_count; index++) {
    const struct board_program *program = &programs[index];
    struct boot_program entry = {program->handle, program->argument_count, offset, program->argument_bytes};
    memcpy(block + sizeof facts + index * sizeof entry, &entry, sizeof entry);
    memcpy(block + offset, program->arguments, program->argument_bytes);
    offset += program->argument_bytes;
  }
}
